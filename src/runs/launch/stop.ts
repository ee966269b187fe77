import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { localTrainerPid } from '../folder/heartbeat';
import { stopRun } from '../folder/stop';
import { writeAtomically } from '../io/atomic';
import { describeError, InputError } from '../io/errors';
import { launchFolder, launchStopFile, type Launch } from './record';
import { spawnInShell, type Surroundings } from './shell';

/** In the stop file, it asks for no patience. */
export const AT_ONCE = 'now';

const STOP_COMMAND_LIMIT_MS = 120_000;
const SHOWN_CHARACTERS = 400;

async function runStopCommand(command: string, launch: Launch, where: Surroundings): Promise<void> {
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

/**
 * Runs the stop command, if there is one, and asks the process that waits for the command to end it.
 * Throws if the stop command fails, since the job may then be going still.
 */
export async function stopLaunch(
  launch: Launch,
  where: Surroundings,
  atOnce: boolean,
): Promise<void> {
  const { run } = where;
  // First, so that a job which ends at once is not taken for one that failed.
  writeAtomically(launchStopFile(run), atOnce ? AT_ONCE : '');
  try {
    if (launch.stop_command !== undefined) await runStopCommand(launch.stop_command, launch, where);
  } catch (error) {
    if (launch.end) rmSync(launchStopFile(run), { force: true });
    throw new InputError(
      `The stop command failed, so the job may still be going: ${describeError(error)}`,
    );
  }
  // With nothing waiting for it, only a trainer on this machine can be reached.
  if (launch.stop_command === undefined && localTrainerPid(launchFolder(run)) === undefined)
    await stopRun(run, atOnce ? 0 : 5000);
}
