import { createHash } from 'node:crypto';
import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type * as vscode from 'vscode';

/** A trainer that has not begun to write by then is ended. It loads reward functions and data first. */
export const STARTUP_LIMIT_MS = 300_000;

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
