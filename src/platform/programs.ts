import { spawn } from 'node:child_process';
import { basename } from 'node:path';
import which from 'which';
import { programEnvironment } from './environment';

const WINDOWS = process.platform === 'win32';
const KEPT_OUTPUT = 2000;

/** The first of these programs that is on PATH. */
export function findProgram(...names: (string | undefined)[]): string | undefined {
  return names.flatMap((name) => (name ? (which.sync(name, { nothrow: true }) ?? []) : [])).at(0);
}

/** Runs a program to its end. If it fails, the error holds the last of what it printed. */
export function runProgram(
  program: string,
  args: readonly string[],
  options: { readonly cwd?: string; readonly env?: NodeJS.ProcessEnv } = {},
): Promise<void> {
  // Windows runs a batch file only through its shell.
  const shell = WINDOWS && /\.(cmd|bat)$/i.test(program);
  const [command, ...rest] = [program, ...args].map((word) => (shell ? `"${word}"` : word));
  return new Promise((done, fail) => {
    const child = spawn(command, rest, {
      cwd: options.cwd,
      env: options.env ?? programEnvironment(),
      stdio: ['ignore', 'pipe', 'pipe'],
      shell,
      windowsHide: true,
    });
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on(
        'data',
        (chunk: Buffer) => (output = (output + chunk.toString()).slice(-KEPT_OUTPUT)),
      );
    }
    child.on('error', fail);
    child.on('close', (code, signal) => {
      if (code === 0) done();
      else
        fail(
          new Error(
            `${basename(program)} ended with ${signal ?? `code ${code}`}\n${output.trim()}`,
          ),
        );
    });
  });
}

export const findConda = (): string | undefined => findProgram('micromamba', 'mamba', 'conda');

/** Installs one conda-forge package into a folder of its own. */
export function installFromCondaForge(conda: string, prefix: string, spec: string): Promise<void> {
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  return runProgram(conda, ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, spec]);
}
