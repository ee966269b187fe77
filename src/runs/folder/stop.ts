import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeAtomically } from '../io/atomic';
import { errorCode } from '../io/errors';
import { attemptNumbers, hasEnded } from './attempt';
import { localTrainerPid } from './heartbeat';
import { attemptFolder, STOP_FILE } from './layout';

const POLL_MS = 100;

/**
 * Asks a run's trainer to save and end after its current step. One on this machine that is still
 * there after `patienceMs` gets SIGTERM, and after as long again SIGKILL. One on another machine
 * has only the file to go by.
 */
export async function stopRun(run: string, patienceMs = 20_000): Promise<void> {
  const number = attemptNumbers(run).at(-1);
  if (number === undefined) return;
  const attempt = attemptFolder(run, number);
  // Its process may have gone on to other work.
  const trainer = (): number | undefined =>
    hasEnded(attempt) ? undefined : localTrainerPid(attempt);
  if (!hasEnded(attempt)) writeAtomically(join(attempt, STOP_FILE), '');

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
