import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { writeAtomically } from '../platform/atomic';
import { describeError, fileError, InputError } from '../platform/errors';
import { processStart } from '../platform/process-identity';
import { ProcessTree } from '../platform/process-tree';
import { hideSecretsInText, hideValues, secretValues } from '../platform/secrets';
import { localCommandPid, localWriterPid } from '../store/heartbeat';
import {
  launchFolder,
  launchStopFile,
  originalOfLaunch,
  type Launch,
} from '../store/launch-record';
import { stopRun } from '../store/stop';
import { endTree } from './escalation';
import { spawnInShell, type Surroundings } from './shell';

/** A patient request lets the command save. An urgent one kills it. */
export type StopRequest = 'patient' | 'urgent';

/** What the stop file holds for an urgent request. */
const AT_ONCE = 'now';

const STOP_COMMAND_LIMIT_MS = 120_000;
const SHOWN_CHARACTERS = 400;

async function runToEnd(command: string, launch: Launch, where: Surroundings): Promise<void> {
  const child = spawnInShell(command, launch, where, {
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: STOP_COMMAND_LIMIT_MS,
  });
  // The limit ends only the shell, and a child such as ssh would hold its output open.
  child.on('exit', (_, signal) => {
    if (signal) for (const stream of [child.stdout, child.stderr]) stream?.destroy();
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream?.on('data', (text) => (output = (output + String(text)).slice(-SHOWN_CHARACTERS)));
  const [code] = (await once(child, 'close')) as [number | null];
  if (code !== 0)
    throw new Error(output.trim() || (code === null ? 'it did not return' : `exit code ${code}`));
}

/** Throws if it fails, since the job may then be going still. */
export async function runStopCommand(launch: Launch, where: Surroundings): Promise<void> {
  try {
    if (launch.stop_command !== undefined) await runToEnd(launch.stop_command, launch, where);
  } catch (error) {
    const cause = hideSecretsInText(hideValues(describeError(error), secretValues(launch)));
    throw new InputError(`The stop command failed, so the job may still be going: ${cause}`);
  }
}

export function requestLaunchStop(run: string, request: StopRequest): void {
  writeAtomically(launchStopFile(run), request === 'urgent' ? AT_ONCE : '');
}

export function stopRequestIn(run: string): StopRequest | undefined {
  try {
    return readFileSync(launchStopFile(run), 'utf8') === AT_ONCE ? 'urgent' : 'patient';
  } catch {
    return undefined;
  }
}

/** Runs the stop command, if there is one, and asks the command's supervisor to end it. If that has been killed, this does its work. */
export async function stopLaunch(
  launch: Launch,
  where: Surroundings,
  request: StopRequest,
): Promise<void> {
  const { run } = where;
  const original = originalOfLaunch(run, launch);
  if (original !== undefined)
    throw fileError(run, `this is a copy of ${original}. To end the job, stop that run`);
  // First, so that a job which ends at once is not taken for one that failed.
  requestLaunchStop(run, request);
  await runStopCommand(launch, where).catch((error: unknown) => {
    if (launch.end) rmSync(launchStopFile(run), { force: true });
    throw error;
  });
  if (localWriterPid(launchFolder(run)) !== undefined) return;

  const orphan = localCommandPid(launchFolder(run));
  if (orphan !== undefined) {
    const start = processStart(orphan);
    await endTree(new ProcessTree(orphan), {
      hasExited: () => processStart(orphan) !== start,
      isUrgent: () => stopRequestIn(run) === 'urgent',
    });
  } else if (launch.stop_command === undefined) {
    // The command has returned, so only a trainer that it left on this machine can be reached.
    await stopRun(run, request === 'urgent' ? 0 : 5000);
  }
}
