import * as vscode from 'vscode';
import { chosenPython } from '../../rewards/interpreter';
import { stopRun } from '../../runs/folder/stop';
import { readLaunch, type Launch } from '../../runs/launch/record';
import { stopLaunch } from '../../runs/launch/stop';
import { printable } from '../../shared/printable';
import { installationAt } from '../../train/installation';
import { registerCommand, requireTrust } from '../commands';
import type { RunCatalog } from '../runs/catalog';
import { chooseRun } from '../runs/pick';
import { workspacePython } from './python';

/** Taken for a run that has not finished a step yet. */
const UNKNOWN_STEP_SECONDS = 300;

const confirmed = async (question: string, detail: string, action: string): Promise<boolean> =>
  (await vscode.window.showWarningMessage(question, { modal: true, detail }, action)) !== undefined;

async function stopCommand(
  context: vscode.ExtensionContext,
  run: string,
  launch: Launch,
  atOnce: boolean,
): Promise<void> {
  const { stop_command, config_path = run, cwd, job } = launch;
  if (stop_command !== undefined) {
    // The command comes from the run's folder, which may be anyone's.
    requireTrust("Running a job's stop command");
    if (
      !(await confirmed(
        `Stop the job ${printable(job)}?`,
        `This runs, in ${printable(cwd)}:\n${printable(stop_command)}`,
        'Stop Job',
      ))
    )
      return;
  } else if (atOnce) {
    const detail =
      'It has been interrupted, and may be saving. This kills it and all that it started.';
    if (!(await confirmed('End the command now?', detail, 'End Now'))) return;
  }
  const python = (await workspacePython(vscode.Uri.file(config_path))) ?? chosenPython(config_path);
  const { pythonPackage } = installationAt(context.extensionPath);
  await stopLaunch(launch, { run, python, pythonPackage }, atOnce);
}

export function activateStopping(context: vscode.ExtensionContext, catalog: RunCatalog): void {
  registerCommand(context, 'stopRun', async (argument) => {
    const folder = await chooseRun(catalog, argument, {
      placeHolder: 'Stop which run?',
      only: { test: (run) => run.stoppable, none: 'No run that Rollscope started is going.' },
    });
    if (!folder) return;
    const { stopping = false, stepSeconds = UNKNOWN_STEP_SECONDS } =
      catalog.get(folder)?.summary ?? {};
    const launch = readLaunch(folder);
    if (launch) {
      await stopCommand(context, folder, launch, stopping);
    } else {
      const detail =
        'It is finishing its step. Resuming would repeat the steps since its last checkpoint.';
      if (stopping && !(await confirmed('End the trainer now?', detail, 'End Now'))) return;
      const patienceMs = stopping ? 0 : 1000 * (20 + 3 * stepSeconds);
      await Promise.all([stopRun(folder, patienceMs), catalog.refresh()]);
    }
    await catalog.refresh();
  });
}
