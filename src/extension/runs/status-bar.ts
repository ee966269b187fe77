import * as vscode from 'vscode';
import { formatProgress } from '../../shared/format';
import type { RunCatalog } from './catalog';
import { describeMetrics } from './describe';

/** Shown while a run is live: the selected one if that is, and else the newest. */
export function createStatusBar(catalog: RunCatalog): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('rollscope.live', vscode.StatusBarAlignment.Left);
  item.name = 'Rollscope Live Run';
  const subscription = catalog.onDidChange(() => {
    const live = catalog.summaries().filter((run) => run.status === 'running');
    const run = live.find(({ path }) => path === catalog.selected) ?? live.at(0);
    if (!run) {
      item.hide();
      return;
    }
    const others = live.length > 1 ? [`${live.length - 1} more running`] : [];
    item.text = [`$(pulse) step ${formatProgress(run)}`, ...describeMetrics(run), ...others].join(
      ' · ',
    );
    item.tooltip = `Open ${run.name} in Rollscope`;
    item.command = { title: 'Open Run', command: 'rollscope.openRun', arguments: [run.path] };
    item.show();
  });
  return vscode.Disposable.from(item, subscription);
}
