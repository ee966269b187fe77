// The commands that start, stop and resume a sweep.
import { rmSync } from 'node:fs';
import * as vscode from 'vscode';
import { stopRun } from '../../store/stop';
import { isSweepFolder, stopSweep, sweepIsGoing, sweepRuns } from '../../store/sweep';
import { pathArgument, registerCommand, requireTrust } from '../commands';
import type { ConfigChecker } from '../config/checker';
import type { RunCatalog } from '../runs/catalog';
import type { ServiceClient } from '../service-client';
import { iconless } from '../text';
import type { RunPanels } from '../webviews/run-panels';
import { chooseSource, prepareLaunch, sourceName, type RunSource } from './choose-source';
import { ensureModels } from './downloads';
import { workspacePython } from './python';
import { startOrReport } from './report';
import { confirmResume } from './resuming';
import { SingleFlight } from './single-flight';

/** The sweep that was given, or that a given run is in. Else the user picks among those that pass the test. */
async function chooseSweep(
  catalog: RunCatalog,
  argument: unknown,
  test: (folder: string) => boolean,
  none: string,
): Promise<string | undefined> {
  await catalog.refresh();
  const given = pathArgument(argument);
  if (given !== undefined) return catalog.get(given)?.summary?.sweep?.folder ?? given;
  const sweeps = new Map(
    catalog
      .summaries()
      .flatMap(({ sweep, status }) =>
        sweep && status !== 'finished' ? [[sweep.folder, sweep.name]] : [],
      ),
  );
  const items = [...sweeps]
    .filter(([folder]) => test(folder))
    .map(([folder, name]) => ({
      label: iconless(name),
      description: iconless(vscode.workspace.asRelativePath(folder)),
      folder,
    }));
  if (items.length === 0) void vscode.window.showInformationMessage(none);
  return (
    items.length > 1
      ? await vscode.window.showQuickPick(items, { placeHolder: 'Which sweep?' })
      : items.at(0)
  )?.folder;
}

export function activateSweeps(
  context: vscode.ExtensionContext,
  catalog: RunCatalog,
  panels: RunPanels,
  checker: ConfigChecker,
  service: ServiceClient,
): void {
  async function launch(
    folder: string,
    args: readonly string[],
    resource: vscode.Uri | undefined,
  ): Promise<void> {
    const isWriting = (): boolean => isSweepFolder(folder) && sweepIsGoing(folder);
    const python = await workspacePython(resource);
    if (
      !(await startOrReport(context, 'sweep', {
        folder,
        args: ['sweep', ...args],
        isWriting,
        python,
      }))
    )
      return;
    panels.open(...sweepRuns(folder));
    await catalog.refresh();
  }

  async function start(source: RunSource): Promise<void> {
    const prepared = await prepareLaunch(context, checker, source, true);
    if (!prepared) return;
    const { folder, args, file } = prepared;
    try {
      await launch(folder, args, file);
    } finally {
      if (!isSweepFolder(folder)) rmSync(folder, { recursive: true, force: true });
    }
  }

  async function resume(folder: string): Promise<void> {
    const runs = await Promise.all(sweepRuns(folder).map((run) => service.call('summary', run)));
    const unfinished = runs.filter(({ status }) => status !== 'finished');
    const args = await confirmResume(service, folder, unfinished);
    if (
      args &&
      (await ensureModels(
        context,
        unfinished.map(({ model }) => model),
      ))
    )
      await launch(folder, args, vscode.Uri.file(folder));
  }

  const starts = new SingleFlight();
  registerCommand(context, 'startSweep', async (argument) => {
    const source = await chooseSource(
      argument,
      "Run a config's sweep, or a preset or config on three seeds",
    );
    if (!source) return;
    const name = sourceName(source);
    await starts.run(name, `A sweep of ${name} is starting already.`, () => start(source));
  });

  registerCommand(context, 'resumeSweep', async (argument) => {
    requireTrust('Training');
    const folder = await chooseSweep(
      catalog,
      argument,
      (sweep) => !sweepIsGoing(sweep),
      'No sweep here has runs left.',
    );
    if (folder) await starts.run(folder, 'This sweep is resuming already.', () => resume(folder));
  });

  const hasLiveRun = (folder: string): boolean =>
    catalog
      .summaries()
      .some(
        ({ sweep, status }) =>
          sweep?.folder === folder && (status === 'running' || status === 'queued'),
      );
  registerCommand(context, 'stopSweep', async (argument) => {
    const folder = await chooseSweep(catalog, argument, hasLiveRun, 'No sweep is running.');
    if (folder === undefined) return;
    stopSweep(folder);
    // With no queue to pass the request on, a run may still have been started on its own.
    if (!sweepIsGoing(folder)) await Promise.all(sweepRuns(folder).map((run) => stopRun(run)));
    await catalog.refresh();
  });
}
