import * as vscode from 'vscode';
import { locateKey } from '../../config/locate';
import { faultsOf } from '../../present/status';
import type { Finding, RunSummary } from '../../protocol';
import { formatSteps } from '../../shared/format';
import { rangeOf } from '../config/checker';
import type { RunCatalog } from '../runs/catalog';
import type { LaunchScripts } from './launch-scripts';

function diagnosticOf(
  document: vscode.TextDocument,
  run: RunSummary,
  finding: Finding,
): vscode.Diagnostic {
  const { id, title, message, severity, first_step, last_step, remedy } = finding;
  const { span, exact = false } =
    remedy?.key === undefined ? {} : locateKey(document.fileName, document.getText(), remedy.key);
  const advice =
    remedy && ` ${remedy.advice}${exact || remedy.key === undefined ? '' : ` (${remedy.key})`}`;
  const diagnostic = new vscode.Diagnostic(
    span ? rangeOf(document, span) : document.lineAt(0).range,
    `${title}, in ${run.name} at ${formatSteps(first_step, last_step)}. ${message}${advice ?? ''}`,
    severity === 'critical' ? vscode.DiagnosticSeverity.Error : vscode.DiagnosticSeverity.Warning,
  );
  const target = vscode.Uri.from({
    scheme: 'command',
    path: 'rollscope.showFindings',
    query: JSON.stringify([run.path]),
  });
  return Object.assign(diagnostic, { source: 'Rollscope', code: { value: id, target } });
}

/** Puts the warnings of each config's or script's newest run on the lines concerned. */
export function publishProblems(catalog: RunCatalog, scripts: LaunchScripts): vscode.Disposable {
  const diagnostics = vscode.languages.createDiagnosticCollection('rollscope-findings');
  let shown = '';
  let files = new Map<string, RunSummary>();

  async function publish(force: boolean): Promise<void> {
    // A sweep's runs are variants of their config, so its lines are not theirs.
    const oldestFirst = catalog
      .summaries()
      .filter(({ sweep }) => !sweep)
      .reverse();
    files = new Map(
      oldestFirst.flatMap((run) =>
        [scripts.fileOf(run) ?? []].flat().map((file) => [file, run] as const),
      ),
    );
    const faults = [...files].flatMap(([file, run]) => {
      const findings = faultsOf(run);
      return findings.length > 0 ? { file, run, findings } : [];
    });
    const version = JSON.stringify(
      faults.map(({ file, run, findings }) => [file, run.path, findings]),
    );
    if (version === shown && !force) return;
    shown = version;
    const entries = await Promise.allSettled(
      faults.map(async ({ file, run, findings }): Promise<[vscode.Uri, vscode.Diagnostic[]]> => {
        const document = await vscode.workspace.openTextDocument(vscode.Uri.file(file));
        return [document.uri, findings.map((finding) => diagnosticOf(document, run, finding))];
      }),
    );
    if (version !== shown) return;
    diagnostics.clear();
    diagnostics.set(
      entries.flatMap((entry) => (entry.status === 'fulfilled' ? [entry.value] : [])),
    );
  }

  return vscode.Disposable.from(
    diagnostics,
    catalog.onDidChange(() => void publish(false)),
    scripts.onDidChange(() => void publish(false)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (files.has(document.fileName)) void publish(true);
    }),
  );
}
