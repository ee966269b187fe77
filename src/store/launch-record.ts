// What a run folder says of the command that was started to record it.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createFolderAtomically, writeJson } from '../platform/atomic';
import { fileError } from '../platform/errors';
import { areDifferentFolders } from '../platform/files';
import { asNumber, asString, isObject, readJsonObject } from '../platform/json';
import { hideSecrets } from '../platform/secrets';
import { writeHeartbeat } from './heartbeat';
import * as layout from './layout';
import { makeFolderForRun } from './runs-folder';

/** `submitted` is for a command that returned before anything was recorded, as `sbatch` does. */
const ENDINGS = ['finished', 'submitted', 'stopped', 'failed'] as const;

export interface LaunchEnd {
  readonly status: (typeof ENDINGS)[number];
  readonly error?: string | undefined;
}

/** launch.json. Secrets in the commands are hidden there. */
export interface Launch {
  readonly command: string;
  readonly stop_command?: string | undefined;
  readonly cwd: string;
  readonly config_path?: string | undefined;
  /** Where the run folder was when the command started. */
  readonly run_path?: string | undefined;
  /** Shown with the run. */
  readonly notice?: string | undefined;
  /** The job's name, which both commands are given. */
  readonly job: string;
  readonly start_time?: number | undefined;
  /** Absent until the command has returned. */
  readonly end?: LaunchEnd | undefined;
}

export const launchFolder = (run: string): string => join(run, layout.LAUNCH_FOLDER);
export const launchStopFile = (run: string): string => join(launchFolder(run), layout.STOP_FILE);

/** Undefined for a run that no command was started for. */
export function readLaunch(run: string): Launch | undefined {
  const path = join(launchFolder(run), layout.LAUNCH_FILE);
  if (!existsSync(path)) return undefined;
  const json = readJsonObject(path);
  const [command, cwd, job] = [json.command, json.cwd, json.job].map(asString);
  if (command === undefined || cwd === undefined || job === undefined)
    throw fileError(path, 'it needs "command", "cwd" and "job"');
  const end = isObject(json.end) ? json.end : undefined;
  return {
    command,
    cwd,
    job,
    stop_command: asString(json.stop_command),
    config_path: asString(json.config_path),
    run_path: asString(json.run_path),
    notice: asString(json.notice),
    start_time: asNumber(json.start_time),
    end: end && {
      status: ENDINGS.find((ending) => ending === end.status) ?? 'stopped',
      error: asString(end.error),
    },
  };
}

/** The run that a folder was copied from, if it was. The job is the original's. */
export function originalOfLaunch(run: string, { run_path, job }: Launch): string | undefined {
  if (run_path === undefined || run_path === run || !areDifferentFolders(run_path, run))
    return undefined;
  try {
    return readLaunch(run_path)?.job === job ? run_path : undefined;
  } catch {
    return undefined;
  }
}

function writeLaunchFile(folder: string, launch: Launch): void {
  const { command, stop_command, end } = launch;
  writeJson(join(folder, layout.LAUNCH_FILE), {
    ...launch,
    ...hideSecrets({ command, stop_command, end }),
  });
}

/** Makes the folder a run, which the command's recorder then adds an attempt to. */
export function beginLaunch(run: string, name: string, launch: Launch): void {
  makeFolderForRun(run);
  const taken = [layout.RUN_FILE, layout.ATTEMPTS_FOLDER, layout.LAUNCH_FOLDER];
  if (taken.some((entry) => existsSync(join(run, entry))))
    throw fileError(run, 'this folder already holds a run. Choose another');
  createFolderAtomically(launchFolder(run), (temporary) => {
    writeLaunchFile(temporary, { ...launch, run_path: run });
    writeHeartbeat(temporary, 0, { folder: launchFolder(run) });
  });
  writeJson(join(run, layout.RUN_FILE), {
    format: layout.FORMAT,
    version: layout.FORMAT_VERSION,
    name,
  });
}

export function updateLaunch(run: string, launch: Launch): void {
  writeLaunchFile(launchFolder(run), launch);
}
