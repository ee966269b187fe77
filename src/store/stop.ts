import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeAtomically } from '../platform/atomic';
import { errorCode } from '../platform/errors';
import { attemptNumbers, endOfAttempt } from './attempt';
import { localWriterPid } from './heartbeat';
import { attemptFolder, STOP_FILE } from './layout';

const POLL_MS = 100;

function lastAttempt(run: string): string | undefined {
  const number = attemptNumbers(run).at(-1);
  return number === undefined ? undefined : attemptFolder(run, number);
}

/** Asks the trainer to save and end after its current step. However it then ends, the run reads as stopped. */
export function requestStop(run: string): void {
  const attempt = lastAttempt(run);
  if (attempt !== undefined && !endOfAttempt(attempt))
    writeAtomically(join(attempt, STOP_FILE), '');
}

export function stopWasRequested(run: string): boolean {
  const attempt = lastAttempt(run);
  return attempt !== undefined && existsSync(join(attempt, STOP_FILE));
}

/**
 * Requests a stop. A trainer on this machine that is still there after `patienceMs` gets SIGTERM, and
 * after as long again SIGKILL. One on another machine has only the request to go by.
 */
export async function stopRun(run: string, patienceMs = 20_000): Promise<void> {
  const attempt = lastAttempt(run);
  if (attempt === undefined) return;
  // Its process may have gone on to other work.
  const trainer = (): number | undefined =>
    endOfAttempt(attempt) ? undefined : localWriterPid(attempt);
  requestStop(run);

  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    const deadline = Date.now() + patienceMs;
    let pid = trainer();
    while (pid !== undefined && Date.now() < deadline) {
      await sleep(POLL_MS);
      pid = trainer();
    }
    if (pid === undefined) return;
    try {
      process.kill(pid, signal);
    } catch (error) {
      if (errorCode(error) !== 'ESRCH') throw error;
    }
  }
}
