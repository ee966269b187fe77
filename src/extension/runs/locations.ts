import { join, resolve } from 'node:path';
import * as vscode from 'vscode';
import { expandHome } from '../../platform/files';
import { DEFAULT_RUNS_FOLDER } from '../../store/layout';

function runsFolderOf(workspace: vscode.WorkspaceFolder): string {
  const setting = vscode.workspace
    .getConfiguration('rollscope', workspace)
    .get<string>('runsFolder', '');
  const folder = setting.trim() === '' ? DEFAULT_RUNS_FOLDER : setting;
  return resolve(workspace.uri.fsPath, expandHome(folder));
}

/** Where this window's runs are: in each workspace folder, or with none in the extension's storage. */
export function runsFolders(context: vscode.ExtensionContext): string[] {
  const folders = vscode.workspace.workspaceFolders ?? [];
  return folders.length > 0
    ? folders.map(runsFolderOf)
    : [join(context.globalStorageUri.fsPath, 'runs')];
}

/** Where a new run goes: with its config's workspace folder, if it has one. */
export function runsFolderFor(
  context: vscode.ExtensionContext,
  config: vscode.Uri | undefined,
): string {
  const workspace = config && vscode.workspace.getWorkspaceFolder(config);
  return workspace ? runsFolderOf(workspace) : runsFolders(context)[0];
}
