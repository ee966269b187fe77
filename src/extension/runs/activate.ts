import * as vscode from 'vscode';
import { registerCommand } from '../commands';
import type { RunPanels } from '../webviews/run-panels';
import type { RunCatalog } from './catalog';
import { chooseRun } from './pick';
import { createStatusBar } from './status-bar';
import { RunsTree } from './tree';

/** The Runs tree, the status bar, and the commands that open a run. */
export function activateRuns(
  context: vscode.ExtensionContext,
  catalog: RunCatalog,
  panels: RunPanels,
): void {
  const tree = new RunsTree(catalog);
  const view = vscode.window.createTreeView('rollscope.runs', { treeDataProvider: tree });
  let hasRuns = false;
  context.subscriptions.push(
    tree,
    view,
    createStatusBar(catalog),
    view.onDidChangeSelection(({ selection }) => {
      if (selection.length > 0) catalog.select(selection[0]);
    }),
    catalog.onDidChange(() => {
      if (hasRuns === catalog.list().length > 0) return;
      hasRuns = !hasRuns;
      void vscode.commands.executeCommand('setContext', 'rollscope.hasRuns', hasRuns);
    }),
  );

  registerCommand(context, 'openRun', async (argument) => {
    const path = await chooseRun(catalog, argument, { placeHolder: 'Open which run?' });
    if (path) panels.open(path);
  });

  registerCommand(context, 'replayRun', async (argument) => {
    const path = await chooseRun(catalog, argument, { placeHolder: 'Replay which run?' });
    if (path) panels.open(path).replay();
  });

  registerCommand(context, 'openExampleRun', () =>
    panels.open(context.asAbsolutePath('media/example-run')),
  );

  registerCommand(context, 'showRunLog', async (argument) => {
    const path = await chooseRun(catalog, argument, {
      placeHolder: "Show which run's log?",
      only: { test: (run) => run.logPath !== undefined, none: 'No run here has a log.' },
    });
    if (!path) return;
    const log = catalog.get(path)?.summary?.logPath;
    if (!log) throw new Error(`${path}: this run has no log.`);
    await vscode.window.showTextDocument(vscode.Uri.file(log), {
      viewColumn: vscode.ViewColumn.One,
    });
  });
}
