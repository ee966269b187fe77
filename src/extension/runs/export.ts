import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import type { RunSummary } from '../../protocol';
import { formatCount } from '../../shared/format';
import { inert } from '../text';
import type { ServiceClient } from '../service-client';

const CONTENTS = [
  { data: 'rollouts', label: 'Rollouts', description: 'one row per rollout' },
  { data: 'metrics', label: 'Curves', description: 'one row per step' },
] as const;

const FORMATS = [
  { ending: 'parquet', label: 'Parquet' },
  { ending: 'jsonl', label: 'JSON Lines' },
  { ending: 'csv', label: 'CSV' },
];

export async function exportRun(
  service: ServiceClient,
  run: Pick<RunSummary, 'path' | 'name'>,
): Promise<void> {
  const contents =
    (await service.call('overview', run.path)).rolloutSteps.length > 0
      ? CONTENTS
      : CONTENTS.slice(1);
  const items = contents.flatMap((content) =>
    FORMATS.map(({ ending, label }) => ({
      ...content,
      ending,
      label: `${content.label} as ${label}`,
    })),
  );
  const picked = await vscode.window.showQuickPick(items, { placeHolder: 'Export what?' });
  if (!picked) return;

  const { data, ending } = picked;
  const folder = vscode.workspace.workspaceFolders?.at(0)?.uri.fsPath ?? homedir();
  const name = `${run.name.replace(/[^\p{L}\p{N}_.-]+/gu, '-')}-${data}.${ending}`;
  // The dialog asks before it gives a file that exists.
  const target = await vscode.window.showSaveDialog({
    defaultUri: vscode.Uri.file(join(folder, name)),
    saveLabel: 'Export',
  });
  if (!target) return;
  const { rows, notices } = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: inert(`Exporting ${run.name}`) },
    () => service.call('export', run.path, { to: target.fsPath, data, replace: true }),
  );
  void vscode.window.showInformationMessage(
    inert(
      [
        `Wrote ${formatCount(rows, 'row')} to ${basename(target.fsPath)}.`,
        ...notices.slice(0, 3),
      ].join(' '),
    ),
  );
}
