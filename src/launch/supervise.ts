import { setTimeout as sleep } from 'node:timers/promises';
import { OWN_GROUP } from '../platform/process-group';
import { processStart } from '../platform/process-identity';
import { ProcessTree } from '../platform/process-tree';
import { BEAT_INTERVAL_MS, writeHeartbeat } from '../store/heartbeat';
import { launchFolder, type Launch } from '../store/launch-record';
import { endingOf, type Ending } from './child';
import { endTree } from './escalation';
import type { FollowedRun } from './followed-run';
import { spawnInShell, type Surroundings } from './shell';
import { stopRequestIn, type StopRequest } from './stop';

const POLL_MS = 100;

export interface CommandOutcome {
  readonly stopped: boolean;
  /** How it ended, if badly. */
  readonly failure: string | undefined;
}

/**
 * Runs the command, with its output on standard error, until it returns or is stopped with all its
 * children. A request to stop comes from the run's stop file, or from `signalled`.
 */
export async function supervise(
  launch: Launch,
  where: Surroundings,
  run: FollowedRun,
  signalled: () => StopRequest | undefined,
): Promise<CommandOutcome> {
  const child = spawnInShell(launch.command, launch, where, {
    detached: OWN_GROUP,
    stdio: ['ignore', process.stderr, process.stderr],
  });
  let exit: Ending | undefined;
  const exited = endingOf(child).then((ending) => (exit = ending));
  if (child.pid === undefined) return { stopped: false, failure: (await exited).failure };

  const tree = new ProcessTree(child.pid);
  const command = { command_pid: child.pid, command_start: processStart(child.pid) };
  let beats = 0;
  let beatIn: string | undefined;
  const beat = (): void => {
    tree.update();
    beatIn = run.path;
    try {
      writeHeartbeat(launchFolder(beatIn), ++beats, command);
    } catch {
      // A full disk is no reason to leave the command unattended.
    }
  };
  const requests = (): (StopRequest | undefined)[] => [signalled(), stopRequestIn(run.path)];
  const heart = setInterval(beat, BEAT_INTERVAL_MS);
  try {
    while (!requests().some(Boolean)) {
      if (exit) return { stopped: false, failure: exit.failure };
      if (beatIn !== run.path) beat();
      await sleep(POLL_MS);
    }
    await endTree(tree, {
      hasExited: () => exit !== undefined,
      isUrgent: () => requests().includes('urgent'),
    });
    return { stopped: true, failure: undefined };
  } finally {
    clearInterval(heart);
  }
}
