// What a run folder's files, taken together, say about it.

import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { frameworkOf, NAMED_FRAMEWORKS, type Framework } from '../frameworks';
import { asString, isObject, type JsonObject } from '../io/json';
import { launchStatus, launchStopFile, type Launch } from '../launch/record';
import type { Metrics } from '../metrics';
import type { RunInfo } from '../run';
import type { Attempt } from './attempt';
import * as layout from './layout';
import { sweepIsGoing } from './sweep';

export interface RunFile {
  readonly name: string;
  /** What a sweep planned. The settings stand until the run has an attempt of its own. */
  readonly sweep: JsonObject | undefined;
}

export interface FoundAttempt extends Attempt {
  readonly folder: string;
}

export interface FolderState {
  readonly folder: string;
  readonly header: RunFile;
  readonly attempts: readonly FoundAttempt[];
  /** Whether the last attempt's trainer is still there. */
  readonly alive: boolean;
  readonly launch: Launch | undefined;
  /** Whether the launch's command is. */
  readonly waiting: boolean;
  readonly metrics: Metrics;
  readonly notices: readonly string[];
}

const WAITING_FOR_JOB =
  'The command has returned, and nothing is recorded yet. If it submitted a job, this run fills once that starts. If it was to train, its script needs the lines from Copy Recording Code.';

const ifThere = (path: string): string | undefined => (existsSync(path) ? path : undefined);

function frameworkIn({ attempts, launch, metrics }: FolderState): Framework {
  const given = attempts.findLast(({ framework }) => framework !== undefined)?.framework;
  if (given === undefined && !launch) return 'rollscope';
  return NAMED_FRAMEWORKS.find((name) => name === given) ?? frameworkOf(metrics.series.keys());
}

function launched(state: FolderState, launch: Launch, info: RunInfo): RunInfo {
  const { folder, attempts, alive, waiting } = state;
  const stopAsked = existsSync(launchStopFile(folder));
  const status = launchStatus(launch, attempts.at(-1), alive || waiting, stopAsked);
  return {
    ...info,
    status,
    stopping: status === 'running' && stopAsked,
    error: status === 'failed' ? (info.error ?? launch.end?.error) : undefined,
    command: launch.command,
    script: info.script ?? (launch.config_path && ifThere(launch.config_path)),
    startTime: launch.start_time ?? info.startTime,
    logPath: ifThere(join(folder, layout.CONSOLE_FILE)),
    notices: [...info.notices, ...(status === 'queued' ? [WAITING_FOR_JOB] : [])],
  };
}

export function describeFolder(state: FolderState): RunInfo {
  const {
    folder,
    header: { name, sweep },
    attempts,
    alive,
    launch,
  } = state;
  const last = attempts.at(-1);
  const planned = !last && isObject(sweep?.config) ? sweep.config : undefined;
  const refusal = planned && asString(sweep?.error);
  const unstarted =
    planned && (refusal ? 'failed' : sweepIsGoing(dirname(folder)) ? 'queued' : 'stopped');
  const info: RunInfo = {
    path: folder,
    format: layout.FORMAT,
    framework: frameworkIn(state),
    name,
    status: last?.end?.status ?? unstarted ?? (alive ? 'running' : 'interrupted'),
    stopping: alive && last !== undefined && existsSync(join(last.folder, layout.STOP_FILE)),
    error: last?.end?.error ?? refusal,
    algorithm: last?.algorithm ?? asString(planned?.preset),
    engine: last?.engine,
    engineNote: last?.engine_note,
    totalSteps: last?.total_steps,
    config: last?.config ?? planned,
    configPath: last?.config_path ?? asString(sweep?.config_path),
    script: last?.script && ifThere(last.script),
    sweep: sweep && {
      folder: dirname(folder),
      name: String(sweep.name),
      variant: String(sweep.variant),
      place: Number(sweep.place),
    },
    gitCommit: last?.git_commit,
    startTime: attempts.at(0)?.start_time,
    attemptStarts: attempts.map((attempt) => attempt.first_step),
    logPath: last && ifThere(join(last.folder, layout.LOG_FILE)),
    notices: [...(last?.warnings ?? []), ...state.notices],
  };
  return launch ? launched(state, launch, info) : info;
}
