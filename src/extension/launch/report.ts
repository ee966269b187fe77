// Starting the command line, and telling the user when it fails.
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { CONSOLE_FILE } from '../../store/layout';
import { codeColumn } from '../columns';
import { openCurrent } from '../documents';
import { inert } from '../text';
import { startTrainer, type TrainerStart } from './trainer-process';

/** An error in the user's code or data begins with its file and line. */
function placeIn(cause: string): { file: string; line: number } | undefined {
  const [, file, line] = /^(.+?):(\d+): /.exec(cause) ?? [];
  return file && existsSync(file) ? { file, line: Math.max(Number(line) - 1, 0) } : undefined;
}

async function reportFailure(what: string, cause: string, output?: string): Promise<void> {
  const place = placeIn(cause);
  const actions = [
    ...(place ? ['Go to Line'] : []),
    ...(output !== undefined && existsSync(output) ? ['Show Output'] : []),
  ];
  const shown = place ? basename(place.file) + cause.slice(place.file.length) : cause;
  const choice = await vscode.window.showErrorMessage(inert(`${what}: ${shown}`), ...actions);
  if (place && choice === 'Go to Line') {
    const selection = new vscode.Range(place.line, 0, place.line, 0);
    await vscode.window.showTextDocument(await openCurrent(vscode.Uri.file(place.file)), {
      selection,
      viewColumn: codeColumn(),
    });
  } else if (output !== undefined && choice !== undefined) {
    await vscode.window.showTextDocument(vscode.Uri.file(output));
  }
}

/** Resolves with whether it started. */
export async function startOrReport(
  context: vscode.ExtensionContext,
  kind: 'run' | 'sweep',
  launch: Omit<TrainerStart, 'onFailure'>,
): Promise<boolean> {
  const { folder } = launch;
  const ended =
    kind === 'run'
      ? `The trainer of ${basename(folder)} ended early`
      : `In the sweep ${basename(folder)}`;
  const onFailure = (cause: string): void =>
    void reportFailure(ended, cause, join(folder, CONSOLE_FILE));
  const refusal = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: 'Starting the trainer' },
    () => startTrainer(context, { ...launch, onFailure }),
  );
  if (refusal !== undefined) void reportFailure(`The ${kind} did not start`, refusal);
  return refusal === undefined;
}
