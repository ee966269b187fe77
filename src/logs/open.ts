import { statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { trainerOf } from '../frameworks';
import { atPath, fileError, InputError } from '../platform/errors';
import { listFolder } from '../platform/files';
import type { Run } from '../run/run';
import { WATCH_POLL_MS } from '../store/heartbeat';
import { FolderRun, isRunFolder } from '../store/reader';
import { isSweepFolder, sweepRuns } from '../store/sweep';
import { addressOf, parseAddress } from './address';
import { LOOKED_FOR } from './containers';
import { ImportedRun } from './imported-run';
import type { RunFiles } from './joining/run-files';
import { LogSearch, type FoundRuns } from './search';

/** A step file lies this far below its run folder: attempts/1/steps/FILE. */
const DEEPEST_FILE = 4;
const RUNS_NAMED = 20;

export class SeveralRuns extends InputError {
  constructor(
    folder: string,
    readonly paths: readonly string[],
  ) {
    const more = paths.length > RUNS_NAMED ? `, and ${paths.length - RUNS_NAMED} more` : '';
    super(
      `${folder}: this folder holds ${paths.length} runs. Name one: ${paths.slice(0, RUNS_NAMED).join(', ')}${more}`,
    );
  }
}

/** Rollscope's own run folders directly inside a folder, or inside a sweep in that folder. */
export function runsIn(folder: string): string[] {
  return listFolder(folder)
    .map((name) => join(folder, name))
    .flatMap((path) => (isSweepFolder(path) ? sweepRuns(path) : path))
    .filter(isRunFolder);
}

/** Rollscope's own run folder that a path is, or is a part of. */
function ownRunAt(path: string): string | undefined {
  if (isRunFolder(path)) return path;
  for (let part = path, depth = 0; depth < DEEPEST_FILE; part = dirname(part), depth++) {
    const ours = /[\\/](attempts|checkpoints|run\.json|vocab\.json)$/.test(part);
    if (ours && isRunFolder(dirname(part))) return dirname(part);
  }
  return undefined;
}

async function openFolderRun(folder: string): Promise<Run> {
  const run = new FolderRun(folder, (opened) => trainerOf(opened).loss.tokenKl);
  await run.refresh();
  return run;
}

/** `runFiles` is what a search of `folder` found. The run keeps those files, even if other runs appear later. */
export function runInFolder(
  address: string,
  folder: string,
  runFiles: RunFiles,
  search: LogSearch,
): ImportedRun {
  // Keep a reference, so that the other runs' files are not read again each time.
  let found: FoundRuns | undefined;
  return new ImportedRun(address, runFiles, async (known) => {
    found = await search.search(folder, true);
    const paths = new Set(known.map(({ path }) => path));
    const same = found.fileSets.find((files) => files.some(({ path }) => paths.has(path)));
    const now =
      same ?? (found.fileSets.length === 1 && address === folder ? found.fileSets[0] : undefined);
    if (!now) throw fileError(address, 'its files are gone');
    return now;
  });
}

export function runOfFile(runFiles: RunFiles): ImportedRun {
  const [file] = runFiles;
  return new ImportedRun(file.path, runFiles, async () => {
    await file.refresh();
    if (file.size < 0) throw fileError(file.path, 'no such file or folder');
    return runFiles;
  });
}

/** For a caller that looks only once: waits until it is clear whether a trainer on another machine is alive. */
export async function withSettledStatus(run: Run): Promise<Run> {
  while (run.info.awaitsHeartbeat) {
    await sleep(WATCH_POLL_MS);
    await run.refresh();
  }
  return run;
}

/** Opens any file or folder. A file is read alone, and a folder's files are joined. */
export async function openRun(given: string, search = new LogSearch()): Promise<Run> {
  const path = resolve(given);
  const { folder = path, member } = parseAddress(path) ?? {};
  const stats = atPath(given, () => statSync(folder));
  const own = ownRunAt(path);
  if (own !== undefined) return openFolderRun(own);

  if (isSweepFolder(path) && sweepRuns(path).length > 1)
    throw new SeveralRuns(given, sweepRuns(path));
  if (!stats.isDirectory()) {
    if (!stats.isFile())
      throw fileError(given, 'this is not a regular file. Save the log to one first');
    const file = await search.open(path);
    if (file.log ?? file.failure) return runOfFile([file]);
    throw fileError(
      given,
      stats.size === 0
        ? 'the file is empty'
        : `not a training log. ${LOOKED_FOR}. Text must be UTF-8, or UTF-16 with a byte-order mark`,
    );
  }

  const found = await search.search(folder, true);
  const { fileSets, folders } = found;
  const chosen =
    member === undefined
      ? fileSets
      : fileSets.filter((files) => files.some((file) => file.path === member));
  const others = member === undefined ? folders : [];
  if (chosen.length + others.length > 1) {
    throw new SeveralRuns(given, [
      ...others,
      ...chosen.map((runFiles) => addressOf(runFiles, found, folder)),
    ]);
  }
  if (others.length === 1) return openFolderRun(others[0]);
  if (chosen.length === 1) return runInFolder(path, folder, chosen[0], search);
  throw fileError(given, `there is no training log here. ${LOOKED_FOR}`);
}
