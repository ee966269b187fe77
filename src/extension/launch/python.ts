import { homedir } from 'node:os';
import { isAbsolute, resolve } from 'node:path';
import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { expandHome } from '../../platform/files';
import { pythonOf } from '../../rewards/interpreter';

/** The part of the Python extension's API that is used. */
interface PythonApi {
  readonly environments: {
    getActiveEnvironmentPath(resource?: vscode.Uri): { readonly path: string };
  };
}

const ACTIVATION_LIMIT_MS = 10_000;

async function selectedInterpreter(resource: vscode.Uri | undefined): Promise<string | undefined> {
  try {
    const extension = vscode.extensions.getExtension<PythonApi>('ms-python.python');
    const api =
      extension &&
      (await Promise.race([extension.activate(), sleep(ACTIVATION_LIMIT_MS, undefined)]));
    return api?.environments.getActiveEnvironmentPath(resource).path;
  } catch {
    return undefined;
  }
}

/** The one selected in the Python extension, or named in its setting. With neither, the trainer looks for one. */
export async function workspacePython(
  resource: vscode.Uri | undefined,
): Promise<string | undefined> {
  const chosen =
    (await selectedInterpreter(resource)) ??
    vscode.workspace.getConfiguration('python', resource).get<string>('defaultInterpreterPath');
  // The setting's default is a bare "python", which many systems lack.
  if (!chosen || chosen === 'python') return undefined;
  const workspace =
    (resource && vscode.workspace.getWorkspaceFolder(resource)) ??
    vscode.workspace.workspaceFolders?.at(0);
  const folder = workspace?.uri.fsPath ?? homedir();
  const written = expandHome(chosen.replace(/^\$\{workspaceFolder\}/, () => folder));
  const path = isAbsolute(written) || /[\\/]/.test(written) ? resolve(folder, written) : written;
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ? pythonOf(path) : path;
}
