// What a webview's requests do outside it.
import * as vscode from 'vscode';
import { argumentsFor, settingsFor } from '../../analysis/what-if/arguments';
import { rewardUseIn } from '../../config/reward-use';
import type { Params } from '../../protocol';
import { codeColumn } from '../columns';
import { saveEditedFiles } from '../documents';
import { inert } from '../text';
import { writeSettings } from '../config/reveal';
import type { LaunchScripts } from '../findings/launch-scripts';
import { debugRollout } from '../rescore/debug';
import type { Rescorer } from '../rescore/rescorer';
import type { RunCatalog } from '../runs/catalog';
import type { ServiceClient } from '../service-client';

/** The parts of the extension that webviews reach. */
export interface Host {
  readonly context: vscode.ExtensionContext;
  readonly catalog: RunCatalog;
  readonly service: ServiceClient;
  readonly scripts: LaunchScripts;
  readonly rescorer: Rescorer;
}

export async function copy(text: string, remark = ''): Promise<void> {
  await vscode.env.clipboard.writeText(text);
  void vscode.window.showInformationMessage(inert(`Copied: ${text}${remark}`));
}

export async function applyChanges(
  { catalog }: Host,
  run: string,
  { changes, to, loss }: Params<'applyChanges'>,
): Promise<void> {
  const { configPath, sweep } = catalog.get(run)?.summary ?? {};
  if (to === 'config' && configPath !== undefined && !sweep)
    return writeSettings(configPath, settingsFor(changes));
  const { text, lacking } = argumentsFor(changes, to === 'config' ? 'rollscope' : to, loss);
  const without = `TRL has no argument for ${lacking.join(' or ')}.`;
  if (text === '') throw new Error(without);
  return copy(text, lacking.length > 0 ? ` (${without})` : '');
}

export async function actOnRescoring(
  { context, catalog, service, rescorer }: Host,
  run: string,
  request: Params<'rescoring'>,
): Promise<void> {
  const session = rescorer.sessionOf(run);
  if (!session) return;
  if (request.action === 'run') {
    await saveEditedFiles();
    rescorer.start(run, { ...session, step: request.step, split: request.split });
  }
  if (request.action === 'cancel' || request.action === 'close') rescorer[request.action](run);
  if (request.action === 'reveal')
    await vscode.window.showTextDocument(vscode.Uri.file(session.file), {
      viewColumn: codeColumn(),
    });
  if (request.action === 'debug' && session.result) {
    const stored = await service.call('storedSettings', run);
    const variant = catalog.get(run)?.summary?.sweep?.variant;
    const use = rewardUseIn(stored, variant, session.file, session.name ?? null);
    await debugRollout(context, session, session.result.rows[request.row], use?.kwargs ?? {});
  }
  if (request.action === 'join') {
    const chosen = await vscode.window.showOpenDialog({
      title: 'Choose the dataset that the run trained on',
      openLabel: 'OK',
    });
    if (chosen) rescorer.start(run, { ...session, dataset: chosen[0].fsPath });
  }
}
