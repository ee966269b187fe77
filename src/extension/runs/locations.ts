import { createHash } from 'node:crypto';
import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import * as vscode from 'vscode';
import { DEFAULT_RUNS_FOLDER } from '../../runs/folder/layout';

/** A trainer that has not begun to write by then is ended. It loads reward functions and data first. */
export const STARTUP_LIMIT_MS = 300_000;

function runsFolderOf(workspace: vscode.WorkspaceFolder): string {
  const setting = vscode.workspace
    .getConfiguration('rollscope', workspace)
    .get<string>('runsFolder', '');
  const folder = setting.trim() === '' ? DEFAULT_RUNS_FOLDER : setting;
  return resolve(
    workspace.uri.fsPath,
    folder.replace(/^~(?=$|[\\/])/, () => homedir()),
  );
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

/**
 * The runs whose trainers any window has started and that may still be going, so that each shows in
 * every Runs tree, whatever folder is open by then. It is a file for each, which windows can share.
 */
export class LaunchRegistry {
  private readonly folder: string;

  constructor(context: vscode.ExtensionContext) {
    this.folder = join(context.globalStorageUri.fsPath, 'launched');
  }

  async list(): Promise<string[]> {
    const names = await readdir(this.folder).catch(() => []);
    const paths = await Promise.all(
      names.map((name) => readFile(join(this.folder, name), 'utf8').catch(() => '')),
    );
    return paths.filter((path) => path !== '');
  }

  async add(run: string): Promise<void> {
    await mkdir(this.folder, { recursive: true });
    await writeFile(this.fileOf(run), run);
  }

  /** Keeps a run that was added moments ago, since its trainer may not have begun to write. */
  async retire(run: string): Promise<void> {
    const added = await stat(this.fileOf(run)).catch(() => undefined);
    if (added && Date.now() - added.mtimeMs > STARTUP_LIMIT_MS)
      await rm(this.fileOf(run), { force: true });
  }

  private fileOf(run: string): string {
    return join(this.folder, createHash('sha256').update(run).digest('hex').slice(0, 32));
  }
}
