// A real VS Code with the packaged VSIX installed, and no Node, npm or compiler on its PATH. Its
// extension host, and every process that Rollscope starts, look as they do on the desktop.

import { test as base, expect } from '@playwright/test';
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import {
  builtInExtensions,
  cachedCodeServer,
  codeServerOnPath,
  install,
  serve,
} from '../../scripts/code-server';
import { requestLaunchStop } from '../../src/launch/stop';
import { findProgram } from '../../src/platform/programs';
import { attemptNumbers } from '../../src/store/attempt';
import { localWriterPid } from '../../src/store/heartbeat';
import { launchFolder } from '../../src/store/launch-record';
import { stopRun } from '../../src/store/stop';
import { CLI, put, readJson, ROOT, temporaryFolder } from '../support/files';
import { startHub } from '../support/hub';
import { watchForFaults } from '../support/panel';

const SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  // A webview that loads late takes the focus.
  'workbench.quickOpen.closeOnFocusLost': false,
  'chat.disableAIFeatures': true,
  'window.autoDetectColorScheme': true,
  'window.title': '${rootName}',
  // With no GPU, whatever moves costs a good part of a core.
  'workbench.reduceMotion': 'on',
  'editor.cursorBlinking': 'solid',
  'editor.minimap.enabled': false,
  'editor.wordWrap': 'on',
  'files.autoSave': 'off',
  'git.enabled': false,
};

/** VS Code's other extensions would take a quarter of a test's time. */
const NEEDED_EXTENSIONS = [
  ...['json', 'json-language-features', 'javascript', 'typescript-basics', 'python', 'shellscript'],
  ...['theme-defaults', 'theme-seti', 'ms-vscode.js-debug'],
];

function onlyNeededExtensions(home) {
  const folder = join(home, 'built-in');
  mkdirSync(folder);
  for (const name of NEEDED_EXTENSIONS)
    symlinkSync(join(builtInExtensions(), name), join(folder, name));
  return ['--builtin-extensions-dir', folder];
}

const asDesktop = ([node, entry]) => [
  node,
  '--require',
  join(ROOT, 'test/support/electron/server.cjs'),
  entry,
];

const subfolders = (folder) =>
  existsSync(folder)
    ? readdirSync(folder)
        .filter((name) => name !== '.gitignore')
        .sort()
        .map((name) => join(folder, name))
    : [];

export class Editor {
  constructor(page, home, url) {
    Object.assign(this, { page, home, url, workspace: join(home, 'workspace') });
  }

  /** Opens the workspace, or with null a window with no folder. */
  async open(folder = this.workspace) {
    await this.page.goto(
      `${this.url}/?${folder ? `folder=${encodeURIComponent(folder)}` : 'ew=true'}`,
    );
    await this.page.locator('.monaco-workbench .statusbar').waitFor();
  }

  async reload() {
    const loaded = this.page.waitForEvent('load');
    await this.command('Developer: Reload Window');
    await loaded;
  }

  get quickPick() {
    return this.page.locator('.quick-input-widget');
  }

  /** The palette does not refresh when commands arrive late, so all of this is tried until it works. */
  async quickOpen(text, row) {
    await expect(async () => {
      await this.page.keyboard.press('Escape');
      await this.page.keyboard.press('F1');
      await this.quickPick.locator('input[type=text]').fill(text, { timeout: 2000 });
      const found = this.quickPick
        .locator('.monaco-list-row .label-name')
        .getByText(row, { exact: true });
      await found.first().click({ timeout: 3000 });
    }).toPass({ timeout: 90_000 });
  }

  command(title) {
    return this.quickOpen(`>${title}`, title);
  }

  openFile(name) {
    return this.quickOpen(name, name);
  }

  pick(text) {
    return this.quickPick.locator('.monaco-list-row', { hasText: text }).first().click();
  }

  /** In the dialog for choosing a file or a folder. */
  async enterPath(path) {
    const input = this.quickPick.locator('input[type=text]');
    await expect(input).toHaveValue(/^\//);
    await expect(async () => {
      await input.fill(path);
      await expect(this.quickPick.locator('.monaco-list-row').first()).toBeVisible({
        timeout: 1000,
      });
      await expect(input).toHaveValue(path, { timeout: 1000 });
    }).toPass();
    await this.quickPick.getByRole('button', { name: /^(OK|Open Run)$/ }).click();
  }

  /** An open menu does not gain items that arrive late, and ignores a click that comes just as it opens. */
  async chooseFromMenu(target, title) {
    const item = this.page.getByRole('menuitem', { name: title });
    await expect(async () => {
      await this.page.keyboard.press('Escape');
      await target.click({ button: 'right', timeout: 2000 });
      await item.click({ timeout: 2000, delay: 300 });
      await expect(item).toBeHidden({ timeout: 2000 });
    }).toPass();
  }

  /** `panel`, `compare` or `dashboard`, once one shows the given run. */
  async webview(kind, runName = '') {
    let found;
    await expect(async () => {
      found = undefined;
      for (const frame of this.page.frames()) {
        if (await frame.locator(`#rollscope-${kind} h1`, { hasText: runName }).isVisible())
          found = frame;
      }
      expect(found, `the ${kind} of ${runName}`).toBeDefined();
    }).toPass({ timeout: 90_000 });
    return found;
  }

  async showSideBar() {
    const tab = this.page.locator('.activitybar').getByRole('tab', { name: 'Rollscope' });
    await tab.waitFor();
    if (!(await this.page.locator('.sidebar .pane-header', { hasText: 'Runs' }).isVisible()))
      await tab.click();
  }

  get runRows() {
    return this.page.locator('.sidebar').getByRole('tree', { name: 'Runs' }).getByRole('treeitem');
  }

  notification(text) {
    return this.page.locator('.notification-list-item-message', { hasText: text });
  }

  setSetting(name, value) {
    const file = join(this.home, 'data', 'Machine', 'settings.json');
    put(file, { ...(existsSync(file) ? readJson(file) : {}), [name]: value });
  }

  putOnPath(...programs) {
    for (const name of programs) symlinkSync(findProgram(name), join(this.home, 'bin', name));
  }

  /** The editor's PATH has no Python, so only the workspace's setting can lead to it. */
  usePython() {
    const python = findProgram('python3', 'python');
    base.skip(python === undefined, 'There is no Python.');
    const path = execFileSync(python, ['-c', 'import sys; print(sys.executable)']);
    put(join(this.workspace, '.vscode', 'settings.json'), {
      'python.defaultInterpreterPath': path.toString().trim(),
    });
  }

  lens(title) {
    return this.page.locator('.codelens-decoration a', { hasText: title });
  }

  isTraining(run) {
    return attemptNumbers(run).some((n) => localWriterPid(join(run, 'attempts', String(n))));
  }

  /** The run folders in the workspace, then those of windows with no folder. */
  runs() {
    const storage = join(this.home, 'data', 'User', 'globalStorage', 'rollscope.rollscope');
    return [join(this.workspace, '.rollscope', 'runs'), join(storage, 'runs')].flatMap(subfolders);
  }
}

export const test = base.extend({
  trustPrompt: [false, { option: true }],
  allExtensions: [false, { option: true }],

  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from it.
  async hub({}, use) {
    const hub = await startHub();
    await use(hub);
    hub.close();
  },

  installed: [
    // eslint-disable-next-line no-empty-pattern -- as above
    async ({}, use) => {
      const home = temporaryFolder();
      install(cachedCodeServer() ?? codeServerOnPath(), home, process.env);
      await use(join(home, 'extensions'));
      rmSync(home, { recursive: true });
    },
    { scope: 'worker' },
  ],

  async editor({ page, trustPrompt, allExtensions, hub, installed }, use) {
    const home = temporaryFolder();
    symlinkSync(installed, join(home, 'extensions'));
    for (const name of ['bin', 'workspace']) mkdirSync(join(home, name));
    const own = cachedCodeServer();
    const { url, server } = await serve(own ? asDesktop(own) : codeServerOnPath(), {
      home,
      settings: SETTINGS,
      args: [
        ...['--auth', 'none'],
        ...(trustPrompt ? [] : ['--disable-workspace-trust']),
        ...(own && !allExtensions ? onlyNeededExtensions(home) : []),
      ],
      // VSCODE_CLI keeps it from taking PATH from a login shell. Another code-server's launcher needs the tools in /bin.
      env: {
        HOME: home,
        PATH: join(home, 'bin') + (own ? '' : ':/bin'),
        VSCODE_CLI: '1',
        NODE_COMPILE_CACHE: join(installed, '..', 'compiled'),
        HF_ENDPOINT: hub.endpoint,
        LANG: 'C.UTF-8',
      },
    });

    const faults = watchForFaults(page);
    const editor = new Editor(page, home, url);
    await use(editor);

    for (const run of editor.runs()) {
      if (existsSync(launchFolder(run))) requestLaunchStop(run, 'urgent');
      await stopRun(run, 2000);
    }
    await page.goto('about:blank');
    server.kill();
    await once(server, 'exit');
    rmSync(home, { recursive: true, force: true, maxRetries: 10 });
    expect(faults, 'errors in the webviews').toEqual([]);
  },
});

/** Trains with the command line, into a folder of the workspace's runs. */
export async function trainInto({ workspace }, name, ...args) {
  const out = join(workspace, '.rollscope', 'runs', name);
  await promisify(execFile)(process.execPath, [CLI, ...args, '--out', out]);
  return out;
}
