import * as vscode from 'vscode';
import type { RunSummary } from '../../protocol';
import { locateRun } from '../../runs/open';
import { STATUS_ICONS } from '../../shared/status';
import { iconless, pathArgument } from '../commands';
import type { RunCatalog } from './catalog';
import { describeStart, describeState } from './describe';

export interface RunChoice {
  readonly placeHolder: string;
  /** Which runs the command applies to, and what to say if there are none. Without it, any folder may be chosen. */
  readonly only?: { readonly test: (run: RunSummary) => boolean; readonly none: string };
}

interface RunItem extends vscode.QuickPickItem {
  readonly path?: string;
}

async function browse(): Promise<string | undefined> {
  const chosen = await vscode.window.showOpenDialog({
    canSelectFiles: false,
    canSelectFolders: true,
    openLabel: 'Open Run',
    title: 'Choose a run folder',
  });
  return chosen && locateRun(chosen[0].fsPath);
}

/** The run that a command was given, or else the one that the user picks. */
export async function chooseRun(
  catalog: RunCatalog,
  argument: unknown,
  { placeHolder, only }: RunChoice,
): Promise<string | undefined> {
  const given = pathArgument(argument);
  if (given !== undefined) return catalog.get(given) ? given : locateRun(given);

  await catalog.refresh();
  const runs = catalog.summaries().filter(only?.test ?? Boolean);
  if (only && runs.length <= 1) {
    if (runs.length === 0) void vscode.window.showInformationMessage(only.none);
    return runs.at(0)?.path;
  }
  if (runs.length === 0) return browse();

  const selectedFirst = runs.toSorted(
    (a, b) => Number(b.path === catalog.selected) - Number(a.path === catalog.selected),
  );
  const items = selectedFirst.map((run): RunItem => ({
    label: `$(${STATUS_ICONS[run.status]}) ${iconless(run.name)}`,
    description: [describeState(run), ...describeStart(run)].join(' · '),
    detail: iconless(vscode.workspace.asRelativePath(run.path)),
    path: run.path,
  }));
  if (!only) items.push({ label: '$(folder-opened) Browse…', alwaysShow: true });
  const picked = await vscode.window.showQuickPick(items, {
    placeHolder,
    matchOnDescription: true,
  });
  return picked && (picked.path ?? browse());
}
