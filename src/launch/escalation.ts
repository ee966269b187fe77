// Ends a command and all that it started, with ever harder signals.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProcessTree } from '../platform/process-tree';

const POLL_MS = 100;
/** Each signal, with how long after the request it is sent. */
const SIGNALS = [
  ['SIGINT', 0],
  ['SIGTERM', 20_000],
  ['SIGKILL', 30_000],
] as const;
/** A process in a read that never returns outlives even SIGKILL. */
const GIVE_UP_MS = 60_000;
/** The children of a command that has exited get SIGTERM this soon. */
const ORPHAN_PATIENCE_MS = 3000;

export interface Stopping {
  readonly hasExited: () => boolean;
  /** Whether the user has asked not to wait. */
  readonly isUrgent: () => boolean;
}

/** Resolves once the whole tree has ended. */
export async function endTree(tree: ProcessTree, { hasExited, isUrgent }: Stopping): Promise<void> {
  const askedAt = Date.now();
  let exitedAt = Infinity;
  let sent = 0;
  for (let now = askedAt; now - askedAt < GIVE_UP_MS; now = Date.now()) {
    if (hasExited()) {
      exitedAt = Math.min(exitedAt, now);
      if (tree.update().length === 0) return;
    }
    const due = Math.max(
      SIGNALS.filter(([, after]) => now - askedAt >= after).length,
      now - exitedAt > ORPHAN_PATIENCE_MS ? 2 : 0,
      isUrgent() ? SIGNALS.length : 0,
    );
    if (due > sent) {
      sent = due;
      tree.signal(SIGNALS[due - 1][0]);
    }
    await sleep(POLL_MS);
  }
}
