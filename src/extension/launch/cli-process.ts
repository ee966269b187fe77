import * as vscode from 'vscode';
import { startCommandLine, type ChildOptions, type Supervised } from '../../launch/child';
import type { Progress } from '../../launch/messages';
import { installationAt } from '../../platform/installation';
import { killGroup, OWN_GROUP } from '../../platform/process-group';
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

/** Starts the bundled command line with the editor's settings. */
export function startCli(
  context: vscode.ExtensionContext,
  args: readonly string[],
  options: ChildOptions,
): Supervised {
  return startCommandLine(installationAt(context.extensionPath), args, {
    ...options,
    env: { ...editorVariables(), ...options.env },
  });
}

/** Runs a command to its end, or until it is cancelled. Resolves with why it failed, if it did. */
export async function runCli(
  context: vscode.ExtensionContext,
  args: readonly string[],
  onProgress: (progress: Progress) => void,
  cancellation: vscode.CancellationToken,
): Promise<string | undefined> {
  const { child, ended } = startCli(context, args, { detached: OWN_GROUP, onProgress });
  child.stdout?.resume();
  // Ending its group also ends the download or the compiler that it started.
  const cancelling = cancellation.onCancellationRequested(() => {
    killGroup(child.pid, 'SIGTERM');
  });
  const { failure } = await ended;
  cancelling.dispose();
  return failure;
}
