// `npm start`: builds, tries the native engine, and opens the examples in whatever VS Code there is.

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { cacheFolder } from '../src/platform/cache-folder';
import { findProgram } from '../src/platform/programs';
import {
  codeServerFromCondaForge,
  codeServerOnPath,
  install,
  serve,
  type Command,
} from './code-server';
import { CLI, ROOT, run, runScript, succeeds, VSIX } from './script';

const EXAMPLES = join(ROOT, 'examples');
const CONFIG = join(EXAMPLES, 'dapo.rollscope.jsonc');
const NEXT = 'There, press F1 and run "Rollscope: Start Run".';

/** Returns whether one opened. */
function openDesktopEditor(): boolean {
  return ['code', 'cursor', 'codium'].some((name) => {
    const editor = findProgram(name);
    if (editor === undefined) return false;
    // In a remote window's terminal the launcher only relays, and cannot load an extension from a folder.
    const remote = process.env.VSCODE_IPC_HOOK_CLI !== undefined;
    const opened = remote
      ? succeeds(editor, ['--install-extension', VSIX, '--force']) &&
        succeeds(editor, ['--new-window', EXAMPLES, CONFIG])
      : succeeds(editor, ['--new-window', `--extensionDevelopmentPath=${ROOT}`, EXAMPLES, CONFIG]);
    if (opened) console.log(`\nOpened the examples in ${name}. ${NEXT}`);
    return opened;
  });
}

async function serveInBrowser(codeServer: Command): Promise<void> {
  const password = randomBytes(12).toString('hex');
  const home = join(cacheFolder(), 'editor');
  install(codeServer, home, process.env);
  const { url, server } = await serve(codeServer, {
    home,
    settings: {
      'workbench.startupEditor': 'none',
      'workbench.secondarySideBar.defaultVisibility': 'hidden',
      'chat.disableAIFeatures': true,
      'window.autoDetectColorScheme': true,
    },
    args: ['--auth', 'password', EXAMPLES],
    env: { ...process.env, PASSWORD: password, HASHED_PASSWORD: undefined },
  });
  console.log(
    `\nOpen ${url}/?folder=${encodeURIComponent(EXAMPLES)}\nPassword: ${password}\n${NEXT} Ctrl+C ends the server.`,
  );
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => server.kill());
  await once(server, 'exit');
}

function trainInTerminal(): void {
  console.log('\nNo VS Code was found, and none could be installed. Training in this terminal.');
  run(process.execPath, [CLI, 'train', CONFIG], { cwd: EXAMPLES });
  console.log(
    `\nTo see that run, install the extension and open the examples:\n  code --install-extension "${VSIX}"\n  code "${EXAMPLES}"`,
  );
}

runScript(async () => {
  run('npm', ['run', '--silent', 'package']);
  // If this fails it says why, and training uses WebAssembly.
  succeeds(process.execPath, [CLI, 'setup-native']);

  if (openDesktopEditor()) return;
  const codeServer = codeServerOnPath() ?? (await codeServerFromCondaForge());
  if (codeServer) await serveInBrowser(codeServer);
  else trainInTerminal();
});
