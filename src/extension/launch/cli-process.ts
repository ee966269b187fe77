import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { createInterface } from 'node:readline';
import * as vscode from 'vscode';
import { nodeEnvironment } from '../../platform/environment';
import { installationAt } from '../../platform/installation';
import { killGroup, OWN_GROUP } from '../../platform/process-group';
import { failureIn } from '../../shared/failure';
import { PROXY_VARIABLE } from '../../train/hub/cache';

/** The extension host's private variables are unset, as in a terminal, and VS Code's proxy setting is passed on. */
function editorVariables(): NodeJS.ProcessEnv {
  const hostOnly = Object.keys(process.env).filter((name) => /^VSCODE_(?!PORTABLE$)/.test(name));
  const proxy = vscode.workspace.getConfiguration('http').get<string>('proxy');
  return {
    ...Object.fromEntries(hostOnly.map((name) => [name, undefined])),
    ...(proxy && { [PROXY_VARIABLE]: proxy }),
  };
}

/** Runs the bundled command line on VS Code's own Node, so that the user needs none. */
export function spawnCli(
  context: vscode.ExtensionContext,
  args: readonly string[],
  options: SpawnOptions,
): ChildProcess {
  return spawn(process.execPath, [installationAt(context.extensionPath).cli, ...args], {
    ...options,
    env: nodeEnvironment({ ...editorVariables(), ...options.env }),
    windowsHide: true,
  });
}

/** Runs a command to its end, reporting what it prints on one stream. Resolves with why it failed, if it did. */
export function runCli(
  context: vscode.ExtensionContext,
  args: readonly string[],
  {
    stream,
    onLine,
  }: { readonly stream: 'stdout' | 'stderr'; readonly onLine: (line: string) => void },
  cancellation: vscode.CancellationToken,
): Promise<string | undefined> {
  const child = spawnCli(context, args, { detached: OWN_GROUP, stdio: ['ignore', 'pipe', 'pipe'] });
  // Ending its group also ends the download or the compiler that it started.
  const cancelling = cancellation.onCancellationRequested(() => {
    killGroup(child.pid, 'SIGTERM');
  });
  let errors = '';
  const output = child[stream];
  if (output) createInterface(output).on('line', onLine);
  child.stdout?.resume();
  child.stderr?.on('data', (chunk: Buffer) => (errors += chunk.toString()));
  return new Promise((resolve, reject) => {
    child.on('error', reject);
    child.on('close', (code) => {
      cancelling.dispose();
      resolve(code === 0 ? undefined : (failureIn(errors) ?? `rollscope ${args[0]} failed.`));
    });
  });
}
