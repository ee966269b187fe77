// What a run folder says of the command that was started to record it.
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Attempt } from '../folder/attempt';
import { writeHeartbeat } from '../folder/heartbeat';
import * as layout from '../folder/layout';
import { createFolderAtomically, writeJson } from '../io/atomic';
import { atPath, fileError } from '../io/errors';
import { asNumber, asString, isObject, readJsonObject } from '../io/json';
import type { RunStatus } from '../run';

/** `submitted` is for a command that returned before anything was recorded, as `sbatch` does. */
const ENDINGS = ['finished', 'submitted', 'stopped', 'failed'] as const;

export interface LaunchEnd {
  readonly status: (typeof ENDINGS)[number];
  readonly error?: string | undefined;
}

/** launch.json */
export interface Launch {
  readonly command: string;
  readonly stop_command?: string | undefined;
  readonly cwd: string;
  readonly config_path?: string | undefined;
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
    ...{ command, cwd, job },
    stop_command: asString(json.stop_command),
    config_path: asString(json.config_path),
    start_time: asNumber(json.start_time),
    end: end && {
      status: ENDINGS.find((ending) => ending === end.status) ?? 'stopped',
      error: asString(end.error),
    },
  };
}

/** Makes the folder a run, which the command's recorder then adds an attempt to. */
export function beginLaunch(run: string, name: string, launch: Launch): void {
  atPath(run, () => mkdirSync(run, { recursive: true }));
  const taken = [layout.RUN_FILE, layout.ATTEMPTS_FOLDER, layout.LAUNCH_FOLDER];
  if (taken.some((entry) => existsSync(join(run, entry))))
    throw fileError(run, 'this folder already holds a run. Choose another');
  createFolderAtomically(launchFolder(run), (temporary) => {
    writeJson(join(temporary, layout.LAUNCH_FILE), launch);
    writeHeartbeat(temporary, 0);
  });
  writeJson(join(run, layout.RUN_FILE), {
    format: layout.FORMAT,
    version: layout.FORMAT_VERSION,
    name,
  });
}

export function endLaunch(run: string, launch: Launch, end: LaunchEnd): void {
  writeJson(join(launchFolder(run), layout.LAUNCH_FILE), { ...launch, end });
}

/** `going` is whether the command, or a trainer that it started, is still there. */
export function launchStatus(
  { end }: Launch,
  last: Attempt | undefined,
  going: boolean,
  stopAsked: boolean,
): RunStatus {
  if (going) return 'running';
  if (stopAsked) return last?.end?.status === 'finished' ? 'finished' : 'stopped';
  if (end?.status === 'failed') return 'failed';
  if (last) return last.end?.status ?? 'interrupted';
  return end?.status === 'submitted' ? 'queued' : 'interrupted';
}
