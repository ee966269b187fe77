import * as vscode from 'vscode';
import { describeError } from '../platform/errors';
import { inert } from './text';

export function showError(error: unknown): void {
  void vscode.window.showErrorMessage(inert(describeError(error)));
}

/** Registers `rollscope.NAME`. Whatever it throws is shown to the user. */
export function registerCommand(
  context: vscode.ExtensionContext,
  name: string,
  run: (...args: unknown[]) => unknown,
): void {
  const guarded = async (...args: unknown[]): Promise<void> => {
    try {
      await run(...args);
    } catch (error) {
      showError(error);
    }
  };
  context.subscriptions.push(vscode.commands.registerCommand(`rollscope.${name}`, guarded));
}

/** Commands take a path from the tree or another command, and a URI from the explorer or a lens. */
export function pathArgument(argument: unknown): string | undefined {
  if (argument instanceof vscode.Uri) return argument.fsPath;
  return typeof argument === 'string' ? argument : undefined;
}

export function requireTrust(action: string): void {
  if (!vscode.workspace.isTrusted) {
    throw new Error(`${action} needs a trusted workspace. Runs can still be viewed.`);
  }
}
