// Works through a sweep's runs, a trainer process for each.
import { spawn } from 'node:child_process';
import { closeSync, fstatSync, openSync } from 'node:fs';
import { join } from 'node:path';
import type { Resumption } from '../config/resuming';
import { openRun } from '../logs/open';
import { nodeEnvironment } from '../platform/environment';
import { atPath, describeError } from '../platform/errors';
import { readTail } from '../platform/files';
import type { Installation } from '../platform/installation';
import { OWN_GROUP } from '../platform/process-group';
import { failureIn } from '../shared/failure';
import { attemptNumbers } from '../store/attempt';
import { BEAT_INTERVAL_MS, writeHeartbeat } from '../store/heartbeat';
import { CONSOLE_FILE } from '../store/layout';
import { stopRun, stopWasRequested } from '../store/stop';
import { recordFailedStart, releaseSweep, sweepStopRequested } from '../store/sweep';

const POLL_MS = 250;
/** Long enough for any step, since the trainer watches for the stop file itself. */
const PATIENCE_MS = 600_000;

export interface Queue {
  readonly folder: string;
  /** Each run's folder, in order, with what it is to train on. */
  readonly runs: ReadonlyMap<string, Resumption>;
  readonly jobs: number;
  readonly installation: Installation;
  readonly stopRequested: () => boolean;
  /** `failure` says why it did not end well. */
  readonly onEnd: (run: string, failure: string | undefined) => Promise<void>;
}

/** Resolves with why it failed, if it did. */
async function trainRun(
  { installation, runs, jobs }: Queue,
  run: string,
  stopping: () => boolean,
): Promise<string | undefined> {
  const path = join(run, CONSOLE_FILE);
  const output = atPath(path, () => openSync(path, 'a'));
  const [printedBefore, attemptsBefore] = [fstatSync(output).size, attemptNumbers(run).length];
  const hasStarted = (): boolean => attemptNumbers(run).length > attemptsBefore;
  // In a group of its own, so that Ctrl+C reaches it once, as a stop file, and never before it can save.
  const child = spawn(process.execPath, [installation.cli, 'train-in-sweep', run], {
    env: nodeEnvironment(),
    stdio: ['ignore', output, output, 'ipc'],
    detached: OWN_GROUP,
    windowsHide: true,
  });
  closeSync(output);
  // A trainer that ends before it has read its orders says why by its exit.
  child.send({ ...runs.get(run), jobs }, () => undefined);
  const stopper = setInterval(() => {
    if (!stopping() || !hasStarted()) return;
    clearInterval(stopper);
    stopRun(run, PATIENCE_MS).catch(() => child.kill());
  }, POLL_MS);
  const ending = await new Promise<string | number | null>((resolve) => {
    child
      .on('error', (error) => resolve(error.message))
      .on('exit', (code, signal) => resolve(signal ? `it was ended by ${signal}` : code));
  });
  clearInterval(stopper);
  if (ending === 0 || (typeof ending === 'string' && hasStarted() && stopWasRequested(run)))
    return undefined;
  const failure =
    typeof ending === 'string'
      ? ending
      : (failureIn(readTail(path, printedBefore)) ?? 'it printed nothing');
  if (attemptNumbers(run).length === 0) recordFailedStart(run, failure);
  return failure;
}

/** A run that fails costs only itself. */
export async function workThrough(queue: Queue): Promise<void> {
  const { folder } = queue;
  const waiting = [...queue.runs.keys()];
  let [beats, stopped] = [0, false];
  const stopping = (): boolean => (stopped ||= queue.stopRequested() || sweepStopRequested(folder));
  const heart = setInterval(() => {
    try {
      writeHeartbeat(folder, ++beats);
    } catch {
      // The folder has gone, or the disk is full.
      stopped = true;
    }
  }, BEAT_INTERVAL_MS);

  async function work(): Promise<void> {
    for (let run = waiting.shift(); run !== undefined && !stopping(); run = waiting.shift()) {
      try {
        // Its user may have started it meanwhile.
        if (['running', 'finished'].includes((await openRun(run)).info.status)) continue;
        await queue.onEnd(run, await trainRun(queue, run, stopping));
      } catch (error) {
        await queue.onEnd(run, describeError(error));
      }
    }
  }

  try {
    await Promise.all(Array.from({ length: queue.jobs }, work));
  } finally {
    clearInterval(heart);
    releaseSweep(folder);
  }
}
