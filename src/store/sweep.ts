// A sweep's folder: sweep.json, the heartbeat of the process that works through it, and a folder for each run.
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { writeAtomically, writeJson } from '../platform/atomic';
import { atPath, fileError } from '../platform/errors';
import { isObject, readJsonObject, type JsonObject } from '../platform/json';
import { Liveness } from './heartbeat';
import {
  FORMAT,
  FORMAT_VERSION,
  HEARTBEAT_FILE,
  RUN_FILE,
  safeName,
  STOP_FILE,
  SWEEP_FILE,
} from './layout';
import { makeFolderForRun } from './runs-folder';

const SWEEP_FORMAT = 'rollscope-sweep';

export interface PlannedRun {
  readonly variant: string;
  readonly seed: number;
  readonly config: JsonObject;
  /** What the config file says for the variant. */
  readonly fileSettings: JsonObject | undefined;
}

/** Every run gets its folder and its settings now, so that editing the config changes none that is still queued. Returns the folders. */
export function writeSweep(
  folder: string,
  name: string,
  configPath: string | undefined,
  planned: readonly PlannedRun[],
): string[] {
  makeFolderForRun(folder);
  const runs: string[] = [];
  for (const { variant, seed, config, fileSettings } of planned) {
    const base = `${safeName(variant)}-seed${seed}`;
    let member = base;
    for (let copy = 2; runs.some((other) => other.toLowerCase() === member.toLowerCase()); copy++)
      member = `${base}-${copy}`;
    runs.push(member);
    atPath(folder, () => mkdirSync(join(folder, member), { recursive: true }));
    writeJson(join(folder, member, RUN_FILE), {
      format: FORMAT,
      version: FORMAT_VERSION,
      name: `${variant}, seed ${seed}`,
      sweep: {
        name,
        variant,
        place: runs.length - 1,
        config,
        config_path: configPath,
        config_file_settings: fileSettings,
        run_path: join(folder, member),
      },
    });
  }
  writeJson(join(folder, SWEEP_FILE), {
    format: SWEEP_FORMAT,
    version: FORMAT_VERSION,
    name,
    runs,
  });
  return runs.map((member) => join(folder, member));
}

/** Other programs write a sweep.json too. */
export function isSweepFolder(folder: string): boolean {
  try {
    return (
      existsSync(join(folder, SWEEP_FILE)) &&
      readJsonObject(join(folder, SWEEP_FILE)).format === SWEEP_FORMAT
    );
  } catch {
    return false;
  }
}

/** The folders of its runs that are still there, by variant and then by seed. */
export function sweepRuns(folder: string): string[] {
  const path = join(folder, SWEEP_FILE);
  const { runs } = readJsonObject(path);
  if (!Array.isArray(runs)) throw fileError(path, '"runs" must be a list');
  return runs
    .map((name) => join(folder, basename(String(name))))
    .filter((run) => existsSync(join(run, RUN_FILE)));
}

export const sweepIsGoing = (folder: string): boolean => new Liveness(folder).check() === 'alive';

export const sweepStopRequested = (folder: string): boolean => existsSync(join(folder, STOP_FILE));

/** Its runs finish their steps and save, and no more start. */
export function stopSweep(folder: string): void {
  writeAtomically(join(folder, STOP_FILE), '');
}

/** Leaves it as a sweep that no process is working through. */
export function releaseSweep(folder: string): void {
  for (const name of [STOP_FILE, HEARTBEAT_FILE]) rmSync(join(folder, name), { force: true });
}

/** For a run whose trainer refused its inputs, and so wrote no attempt to say why. */
export function recordFailedStart(run: string, error: string): void {
  const header = readJsonObject(join(run, RUN_FILE));
  if (isObject(header.sweep))
    writeJson(join(run, RUN_FILE), { ...header, sweep: { ...header.sweep, error } });
}
