import { existsSync, statSync } from 'node:fs';
import { sep } from 'node:path';
import * as vscode from 'vscode';
import { parseAddress } from '../../runs/logs/address';

const KEY = 'addedPaths';

const isWithin = (folder: string, path: string): boolean =>
  [sep, '#'].some((next) => `${path}${next}`.startsWith(folder + next));

/** The files and folders that were opened from outside the workspace. They stay in its Runs tree. */
export class AddedPaths {
  constructor(private readonly state: vscode.Memento) {}

  /** Those that are there now, which a disk that is not mounted is not. */
  present(kind: 'files' | 'folders'): string[] {
    return this.all().filter(
      (path) => existsSync(path) && statSync(path).isDirectory() === (kind === 'folders'),
    );
  }

  /** The added path that a run was found under. */
  holding(run: string): string | undefined {
    return this.all().find((added) => isWithin(added, run));
  }

  async add(address: string): Promise<void> {
    const path = parseAddress(address)?.folder ?? address;
    if (vscode.workspace.getWorkspaceFolder(vscode.Uri.file(path)) ?? this.holding(path)) return;
    await this.state.update(KEY, [...this.all().filter((added) => !isWithin(path, added)), path]);
  }

  async remove(path: string): Promise<void> {
    await this.state.update(
      KEY,
      this.all().filter((added) => added !== path),
    );
  }

  private all(): string[] {
    return this.state.get<string[]>(KEY, []);
  }
}
