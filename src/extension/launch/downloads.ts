import * as vscode from 'vscode';
import type { Progress } from '../../launch/messages';
import { cachedModel, configuredId, hubCache, hubEndpoint } from '../../train/hub/cache';
import { inert } from '../text';
import { runCli } from './cli-process';

async function download(context: vscode.ExtensionContext, model: string): Promise<boolean> {
  const detail = `The model is downloaded from ${inert(hubEndpoint())}, and is kept in ${hubCache()}. A model takes from hundreds of MB to many GB.`;
  if (
    !(await vscode.window.showInformationMessage(
      `Download ${model}?`,
      { modal: true, detail },
      'Download',
    ))
  )
    return false;
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: inert(`Downloading ${model}`),
    cancellable: true,
  };
  return vscode.window.withProgress(options, async (progress, cancellation) => {
    let shown = 0;
    const onProgress = ({ text, percent = shown }: Progress): void => {
      progress.report({ message: text, increment: percent - shown });
      shown = percent;
    };
    const failure = await runCli(context, ['download', model], onProgress, cancellation);
    if (cancellation.isCancellationRequested) return false;
    if (failure !== undefined) throw new Error(failure);
    return true;
  });
}

/** Takes the `model` of anchored configs, and asks before fetching any. Resolves with whether all are there. */
export async function ensureModels(
  context: vscode.ExtensionContext,
  models: readonly unknown[],
): Promise<boolean> {
  for (const model of new Set(models)) {
    const id = configuredId(model);
    if (id && !cachedModel(id) && !(await download(context, String(model)))) return false;
  }
  return true;
}
