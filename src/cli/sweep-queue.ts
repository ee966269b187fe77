// Works through a sweep's runs, a trainer process for each.
import { join } from 'node:path';
import type { Resumption } from '../config/resuming';
import { startCommandLine } from '../launch/child';
import { openRun } from '../logs/open';
import { describeError } from '../platform/errors';
import type { Installation } from '../platform/installation';
import { OWN_GROUP } from '../platform/process-group';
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
  const attemptsBefore = attemptNumbers(run).length;
  const hasStarted = (): boolean => attemptNumbers(run).length > attemptsBefore;
  // In a group of its own, so that Ctrl+C reaches it once, as a stop file, and never before it can save.
  const { child, ended } = startCommandLine(installation, ['train-in-sweep', run], {
    detached: OWN_GROUP,
    outputFile: join(run, CONSOLE_FILE),
  });
  // A trainer that ends before it has read its orders says why by its exit.
  child.send({ ...runs.get(run), jobs }, () => undefined);
  const stopper = setInterval(() => {
    if (!stopping() || !hasStarted()) return;
    clearInterval(stopper);
    stopRun(run, PATIENCE_MS).catch(() => child.kill());
  }, POLL_MS);
  const { failure, wasKilled } = await ended;
  clearInterval(stopper);
  if (failure === undefined || (wasKilled && hasStarted() && stopWasRequested(run)))
    return undefined;
  if (attemptNumbers(run).length === 0) recordFailedStart(run, failure);
  return failure;
}

/** A run that fails costs only itself. */
export async function workThrough(queue: Queue): Promise<void> {
  const { folder } = queue;
  const waiting = [...queue.runs.keys()];
  let beats = 0;
  let stopped = false;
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
