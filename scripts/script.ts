import { spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { join } from 'node:path';

export const ROOT = join(__dirname, '..');
export const CLI = join(ROOT, 'dist', 'cli.js');
export const VSIX = join(ROOT, 'rollscope.vsix');

export function runScript(main: () => Promise<void> | void): void {
  Promise.resolve()
    .then(main)
    .catch((error: unknown) => {
      console.error(error instanceof Error ? error.message : error);
      process.exitCode = 1;
    });
}

/** Windows runs npm and the editors' launchers, which are batch files, only through its shell. */
export function inShell(
  program: string,
  args: readonly string[],
): { command: string; words: string[]; shell: boolean } {
  const shell = process.platform === 'win32' && !program.endsWith('.exe');
  const command = shell && program.includes(' ') ? `"${program}"` : program;
  return { command, words: args.map((word) => (shell ? `"${word}"` : word)), shell };
}

/** Runs a program in the foreground. Returns whether it succeeded. */
export function succeeds(
  program: string,
  args: readonly string[],
  options: SpawnSyncOptions = {},
): boolean {
  const { command, words, shell } = inShell(program, args);
  return spawnSync(command, words, { cwd: ROOT, stdio: 'inherit', shell, ...options }).status === 0;
}

export function run(program: string, args: readonly string[], options?: SpawnSyncOptions): void {
  if (!succeeds(program, args, options)) throw new Error(`Failed: ${program} ${args.join(' ')}`);
}
