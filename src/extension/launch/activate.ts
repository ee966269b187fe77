import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { inputPaths } from '../../config/paths';
import { attemptNumbers } from '../../runs/folder/attempt';
import { RUN_FILE } from '../../runs/folder/layout';
import { stopRun } from '../../runs/folder/stop';
import { registerCommand, requireTrust } from '../commands';
import type { ConfigChecker } from '../config/checker';
import type { RunCatalog } from '../runs/catalog';
import { chooseRun } from '../runs/pick';
import type { RunPanels } from '../webviews/run-panels';
import { prepareLaunch } from './choose-source';
import { setUpNativeEngine } from './native-setup';
import { workspacePython } from './python';
import { startOrReport } from './report';
import { activateSweeps } from './sweeps';

/** Taken for a run that has not finished a step yet. */
const UNKNOWN_STEP_SECONDS = 300;

async function confirmForcedStop(): Promise<boolean> {
  const detail =
    'It is finishing its step. Resuming would repeat the steps since its last checkpoint.';
  const choice = await vscode.window.showWarningMessage(
    'End the trainer now?',
    { modal: true, detail },
    'End Now',
  );
  return choice !== undefined;
}

/** The commands that start and stop trainers. */
export function activateLaunching(
  context: vscode.ExtensionContext,
  catalog: RunCatalog,
  panels: RunPanels,
  checker: ConfigChecker,
): void {
  const log = vscode.window.createOutputChannel('Rollscope');
  context.subscriptions.push(log);

  async function launch(
    folder: string,
    args: readonly string[],
    python: string | undefined,
  ): Promise<void> {
    await catalog.launches.add(folder);
    const attemptsBefore = attemptNumbers(folder).length;
    const isWriting = (): boolean =>
      attemptNumbers(folder).length > attemptsBefore && existsSync(join(folder, RUN_FILE));
    if (
      !(await startOrReport(context, 'run', {
        folder,
        args: ['train', ...args],
        isWriting,
        python,
      }))
    )
      return;
    catalog.setCursor(folder, 'latest');
    panels.open(folder);
    await catalog.refresh();
  }

  registerCommand(context, 'startRun', async (argument) => {
    const prepared = await prepareLaunch(
      context,
      checker,
      argument,
      'Start a run from a preset or a config',
    );
    if (!prepared) return;
    const { folder, args, config, file } = prepared;
    try {
      const usesPython = inputPaths(config).some(({ path }) => path.endsWith('.py'));
      await launch(folder, args, usesPython ? await workspacePython(file) : undefined);
    } finally {
      if (!existsSync(join(folder, RUN_FILE))) rmSync(folder, { recursive: true, force: true });
    }
  });

  registerCommand(context, 'resumeRun', async (argument) => {
    requireTrust('Training');
    const folder = await chooseRun(catalog, argument, {
      placeHolder: 'Resume which run?',
      only: {
        test: (run) => run.resumable,
        none: 'No run here is stopped, interrupted or failed.',
      },
    });
    if (folder) await launch(folder, ['--resume'], await workspacePython(vscode.Uri.file(folder)));
  });

  registerCommand(context, 'stopRun', async (argument) => {
    const folder = await chooseRun(catalog, argument, {
      placeHolder: 'Stop which run?',
      only: { test: (run) => run.status === 'running', none: 'No run is going.' },
    });
    if (!folder) return;
    const { stopping, stepSeconds = UNKNOWN_STEP_SECONDS } = catalog.get(folder)?.summary ?? {};
    if (stopping && !(await confirmForcedStop())) return;
    const patienceMs = stopping ? 0 : 1000 * (20 + 3 * stepSeconds);
    await Promise.all([stopRun(folder, patienceMs), catalog.refresh()]);
    await catalog.refresh();
  });

  activateSweeps(context, catalog, panels, checker);

  let settingUp: Promise<void> | undefined;
  registerCommand(context, 'setUpNativeEngine', () => {
    requireTrust('Setting up the native engine');
    return (settingUp ??= setUpNativeEngine(context, log).finally(() => (settingUp = undefined)));
  });
}
