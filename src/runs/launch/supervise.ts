import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { BEAT_INTERVAL_MS, writeHeartbeat } from '../folder/heartbeat';
import { describeError } from '../io/errors';
import { OWN_GROUP } from '../io/process-group';
import { ProcessTree } from './process-tree';
import { launchFolder, launchStopFile, type Launch } from './record';
import { spawnInShell, type Surroundings } from './shell';
import { AT_ONCE } from './stop';

const POLL_MS = 100;
/** Each signal, with how long after the stop was asked for it is sent. */
const ESCALATION = [
  ['SIGINT', 0],
  ['SIGTERM', 20_000],
  ['SIGKILL', 30_000],
] as const;
/** What a command that has returned leaves behind gets no longer than this. */
const ORPHAN_PATIENCE_MS = 3000;
/** A shared disk can lose sight of a folder for a moment. */
const MISSING_PATIENCE_MS = 5000;

function stopRequest(run: string): string | undefined {
  try {
    return readFileSync(launchStopFile(run), 'utf8');
  } catch {
    return undefined;
  }
}

/** A disk that fails to answer does not count. */
export function isDeleted(run: string): boolean {
  try {
    return !statSync(launchFolder(run), { throwIfNoEntry: false });
  } catch {
    return false;
  }
}

/**
 * Runs the command, with its output on standard error, until it returns or is stopped with all its
 * children. `failure` is how it ended, if badly.
 */
export async function supervise(
  launch: Launch,
  where: Surroundings,
): Promise<{ stopped: boolean; failure: string | undefined }> {
  const child = spawnInShell(launch.command, launch, where, {
    detached: OWN_GROUP,
    stdio: ['ignore', process.stderr, process.stderr],
  });
  let exit: { failure: string | undefined; time: number } | undefined;
  const exited = once(child, 'exit')
    .then(([code, signal]) =>
      code === 0
        ? undefined
        : signal
          ? `it was ended by ${String(signal)}`
          : `exit code ${String(code)}`,
    )
    .catch(describeError)
    .then((failure) => (exit = { failure, time: Date.now() }));
  if (child.pid === undefined) return { stopped: false, failure: (await exited).failure };

  const tree = new ProcessTree(child.pid);
  const began = Date.now();
  let [beats, sent, seenAt, beatAt] = [0, 0, began, began];
  let askedAt: number | undefined;
  for (;;) {
    await sleep(POLL_MS);
    const [now, request] = [Date.now(), stopRequest(where.run)];
    if (Math.abs(now - beatAt) >= BEAT_INTERVAL_MS) {
      beatAt = now;
      tree.update();
      try {
        writeHeartbeat(launchFolder(where.run), ++beats);
      } catch {
        // A full disk is no reason to leave the command unattended.
      }
    }
    if (!isDeleted(where.run)) seenAt = now;
    if (request !== undefined || now - seenAt > MISSING_PATIENCE_MS) askedAt ??= now;
    if (askedAt === undefined) {
      if (exit) return { stopped: false, failure: exit.failure };
      continue;
    }
    if (exit && tree.update().length === 0) return { stopped: true, failure: undefined };
    // A process in a read that never returns outlives even SIGKILL.
    if (now - askedAt > 2 * ESCALATION[2][1]) return { stopped: true, failure: undefined };
    const isOrphaned = exit !== undefined && now - exit.time > ORPHAN_PATIENCE_MS;
    const due =
      request === AT_ONCE
        ? ESCALATION.length
        : Math.max(
            ESCALATION.filter(([, after]) => now - (askedAt ?? now) >= after).length,
            isOrphaned ? 2 : 0,
          );
    if (due > sent) tree.signal(ESCALATION[(sent = due) - 1][0]);
  }
}
