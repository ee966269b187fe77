// A list of checks that all run, whichever fail. Under CI, a skip is a failure.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findBrowser } from './browser';
import { codeServerFromCondaForge, codeServerOnPath } from './code-server';
import { inShell, ROOT, succeeds } from './script';

export const RESULTS = join(ROOT, 'test-results');

type Stage = readonly [name: string, program: string, ...args: string[]];

function results(name: string): unknown {
  const path = join(RESULTS, name);
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;
}

export class Stages {
  private readonly failed: string[] = [];
  private readonly skipped: string[] = [];

  /** `suite` names the results' files. */
  constructor(private readonly suite: string) {}

  run(...[name, program, ...args]: Stage): void {
    console.log(`\n== ${name}`);
    if (!succeeds(program, args)) this.failed.push(name);
  }

  /** Each list runs in order, beside the others. A stage prints when it ends. */
  async sideBySide(...lists: (readonly Stage[])[]): Promise<void> {
    const runList = async (stages: readonly Stage[]): Promise<void> => {
      for (const [name, program, ...args] of stages) {
        const { command, words, shell } = inShell(program, args);
        const child = spawn(command, words, {
          cwd: ROOT,
          shell,
          stdio: ['ignore', 'pipe', 'pipe'],
        });
        const output: Buffer[] = [];
        for (const stream of [child.stdout, child.stderr])
          stream.on('data', (data: Buffer) => output.push(data));
        const [code] = (await once(child, 'close')) as [number | null];
        process.stdout.write(`\n== ${name}\n${Buffer.concat(output).toString()}`);
        if (code !== 0) this.failed.push(name);
      }
    };
    await Promise.all(lists.map(runList));
  }

  ruff(python: string, folders: readonly string[]): Stage[] {
    return [
      ['Python lint', python, '-m', 'ruff', 'check', '--no-cache', ...folders],
      ['Python format', python, '-m', 'ruff', 'format', '--check', '--no-cache', ...folders],
    ];
  }

  vitest(name: string, project: string): void {
    const output = `--outputFile=${join(RESULTS, `${this.suite}-vitest.json`)}`;
    this.run(
      name,
      'vitest',
      'run',
      '--project',
      project,
      '--reporter=default',
      '--reporter=json',
      output,
    );
  }

  /** It first tries to get what they lack. */
  async inEditor(project: string): Promise<void> {
    const skip = (missing: string): void => {
      this.skip(`the tests in a real VS Code, which need ${missing}`);
    };
    if (!((await codeServerFromCondaForge()) ?? codeServerOnPath())) {
      skip('code-server. Put it, or micromamba, mamba or conda, on PATH');
      return;
    }
    if (!findBrowser()) succeeds('playwright', ['install', '--no-shell', 'chromium']);
    process.env.PLAYWRIGHT_JSON_OUTPUT_FILE = join(RESULTS, `${this.suite}-playwright.json`);
    if (findBrowser()) this.run('tests in VS Code', 'playwright', 'test', '--project', project);
    else skip('a browser. Install Chromium or Chrome, or name one in ROLLSCOPE_BROWSER');
  }

  skip(what: string): void {
    this.skipped.push(what);
  }

  finish(): void {
    const unit = results(`${this.suite}-vitest.json`) as
      Record<'numPassedTests' | 'numFailedTests' | 'numPendingTests', number> | undefined;
    const editor = (
      results(`${this.suite}-playwright.json`) as
        { stats: Record<'expected' | 'unexpected' | 'skipped', number> } | undefined
    )?.stats;
    console.log('');
    for (const what of this.skipped) console.log(`SKIPPED: ${what}.`);
    if (this.skipped.length > 0 && process.env.CI)
      this.failed.push('under CI, nothing may be skipped');
    for (const what of this.failed) console.log(`FAILED: ${what}.`);
    const passed = (unit?.numPassedTests ?? 0) + (editor?.expected ?? 0);
    const failed = (unit?.numFailedTests ?? 0) + (editor?.unexpected ?? 0);
    console.log(
      `${passed} passed, ${failed} failed, ${(unit?.numPendingTests ?? 0) + (editor?.skipped ?? 0)} skipped`,
    );
    if (this.failed.length > 0) process.exitCode = 1;
  }
}
