import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { ConfigDocument, MAX_CONFIG_BYTES } from '../../config/document';
import { stopLaunch } from '../../launch/stop';
import { installationAt } from '../../platform/installation';
import { hideSecretsInText, holdsHiddenSecret } from '../../platform/secrets';
import { readText } from '../../platform/text';
import { chosenPython } from '../../rewards/interpreter';
import { printable } from '../../shared/printable';
import { readLaunch, type Launch } from '../../store/launch-record';
import type { Move } from '../../run/run';
import { relocated } from '../../store/moved';
import { stopRun } from '../../store/stop';
import { registerCommand, requireTrust } from '../commands';
import type { RunCatalog } from '../runs/catalog';
import { chooseRun } from '../runs/pick';
import type { ServiceClient } from '../service-client';
import { workspacePython } from './python';
import { SingleFlight } from './single-flight';

/** Taken for a run that has not finished a step yet. */
const UNKNOWN_STEP_SECONDS = 300;

const confirmed = async (question: string, detail: string, action: string): Promise<boolean> =>
  (await vscode.window.showWarningMessage(question, { modal: true, detail }, action)) !== undefined;

/** With its paths where they now are, and the real value of any secret in its stop command. */
function restored(launch: Launch, move: Move | undefined): Launch {
  const config_path = launch.config_path && relocated(launch.config_path, move);
  const moved = { ...launch, config_path, cwd: relocated(launch.cwd, move) };
  if (!holdsHiddenSecret(launch.stop_command)) return moved;
  const text =
    config_path && existsSync(config_path) ? readText(config_path, MAX_CONFIG_BYTES) : '';
  const stop_command = new ConfigDocument(text).check().command?.stop_command;
  if (stop_command === undefined)
    throw new Error(
      `The stop command contains a secret, which the run does not store, and ${config_path ?? 'its config'} no longer has the command.`,
    );
  return { ...moved, stop_command };
}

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
        `This runs, in ${printable(cwd)}:\n${printable(hideSecretsInText(stop_command))}`,
        'Stop Job',
      ))
    )
      return;
  } else if (atOnce) {
    const detail =
      'The command has been interrupted, and may be saving. This kills the command and every process that it started.';
    if (!(await confirmed('End the command now?', detail, 'End Now'))) return;
  }
  const python = (await workspacePython(vscode.Uri.file(config_path))) ?? chosenPython(config_path);
  const { pythonPackage } = installationAt(context.extensionPath);
  await stopLaunch(launch, { run, python, pythonPackage }, atOnce ? 'urgent' : 'patient');
}

export function activateStopping(
  context: vscode.ExtensionContext,
  catalog: RunCatalog,
  service: ServiceClient,
): void {
  const clicks = new SingleFlight();
  registerCommand(context, 'stopRun', async (argument) => {
    const folder = await chooseRun(catalog, argument, {
      placeHolder: 'Stop which run?',
      only: { test: (run) => run.stoppable, none: 'No run that Rollscope started is running.' },
    });
    if (!folder || clicks.isSecondClick(folder)) return;
    const { stopping = false, stepSeconds = UNKNOWN_STEP_SECONDS } =
      catalog.get(folder)?.summary ?? {};
    const launch = readLaunch(folder);
    if (launch) {
      const { move } = await service.call('storedSettings', folder);
      await stopCommand(context, folder, restored(launch, move), stopping);
    } else {
      const detail =
        'The trainer is finishing its step. Resuming would repeat the steps since its last checkpoint.';
      if (stopping && !(await confirmed('End the trainer now?', detail, 'End Now'))) return;
      const patienceMs = stopping ? 0 : 1000 * (20 + 3 * stepSeconds);
      await Promise.all([stopRun(folder, patienceMs), catalog.refresh()]);
    }
    await catalog.refresh();
  });
}
