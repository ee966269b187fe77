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
    env: { ...process.env, ...options.env, ELECTRON_RUN_AS_NODE: '1' },
    windowsHide: true,
  });
}
