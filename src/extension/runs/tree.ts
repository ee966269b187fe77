import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { RunStatus } from '../../protocol';
import { formatEngine } from '../../shared/format';
import { STATUS_ICONS } from '../../shared/status';
import { iconless } from '../commands';
import type { RunCatalog } from './catalog';
import { describeFigures, describeStart, describeState } from './describe';

const STATUS_COLOURS: Readonly<Record<RunStatus, string>> = {
  running: 'charts.blue',
  finished: 'testing.iconPassed',
  stopped: 'icon.foreground',
  interrupted: 'list.warningForeground',
  failed: 'list.errorForeground',
};

/** Its elements are the runs' paths. */
export class RunsTree implements vscode.TreeDataProvider<string>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly subscription: vscode.Disposable;
  private shown: unknown[] = [];

  constructor(private readonly catalog: RunCatalog) {
    this.subscription = catalog.onDidChange(() => {
      const entries = catalog.list();
      if (entries.length === this.shown.length && entries.every((e, i) => e === this.shown[i]))
        return;
      this.shown = entries;
      this.changed.fire(undefined);
    });
  }

  getChildren(parent?: string): string[] {
    return parent === undefined ? this.catalog.list().map((entry) => entry.path) : [];
  }

  getTreeItem(path: string): vscode.TreeItem {
    const { summary: run, error } = this.catalog.get(path) ?? {};
    const item = new vscode.TreeItem(iconless(run?.name ?? basename(path)));
    const status = run?.status ?? 'failed';
    item.id = path;
    item.iconPath = new vscode.ThemeIcon(
      STATUS_ICONS[status],
      new vscode.ThemeColor(STATUS_COLOURS[status]),
    );
    item.command = { title: 'Open Run', command: 'rollscope.openRun', arguments: [path] };
    item.contextValue = run ? (run.resumable ? 'resumable' : run.status) : 'unreadable';
    item.description = run
      ? [describeState(run), ...describeStart(run)].join(' · ')
      : 'cannot be read';
    // A plain string, so that nothing in it is taken as Markdown.
    const details = run
      ? [
          describeState(run),
          ...describeFigures(run),
          run.engine && `${formatEngine(run.engine)} engine`,
          run.error,
        ]
      : [error];
    item.tooltip = [path, ...details].filter(Boolean).join('\n');
    return item;
  }

  dispose(): void {
    this.subscription.dispose();
    this.changed.dispose();
  }
}
