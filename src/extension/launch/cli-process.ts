import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import type * as vscode from 'vscode';
import { installationAt } from '../../train/installation';

/** Runs the bundled command line on VS Code's own Node, so that the user needs none. */
export function spawnCli(
  context: vscode.ExtensionContext,
  args: readonly string[],
  options: SpawnOptions,
): ChildProcess {
  return spawn(process.execPath, [installationAt(context.extensionPath).cli, ...args], {
    ...options,
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
    windowsHide: true,
  });
}

/** The message that the command line ended with, or else the last that it printed. */
export function failureIn(output: string): string | undefined {
  const lines = output.split(/\r?\n/).filter((line) => line.trim() !== '');
  const message = lines.findLast((line) => /^rollscope: |^\w*Error\b/.test(line)) ?? lines.at(-1);
  return message?.replace(/^rollscope: /, '');
}
