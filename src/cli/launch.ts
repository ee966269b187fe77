// `train`, on a config that names a command.
import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { CommandConfig } from '../config/command';
import { defaultRunName } from '../config/naming';
import { FollowedRun } from '../launch/followed-run';
import { hideSecretsInOutput, lastErrorIn } from '../launch/output';
import type { Surroundings } from '../launch/shell';
import { requestLaunchStop, runStopCommand, type StopRequest } from '../launch/stop';
import { supervise, type CommandOutcome } from '../launch/supervise';
import { openRun } from '../logs/open';
import { describeError, fileError } from '../platform/errors';
import { expandHome, readTail } from '../platform/files';
import type { Installation } from '../platform/installation';
import { stringifyJson } from '../platform/json';
import { hideValues, secretValues } from '../platform/secrets';
import { chosenPython } from '../rewards/interpreter';
import { attemptNumbers } from '../store/attempt';
import { beginLaunch, updateLaunch, type Launch, type LaunchEnd } from '../store/launch-record';
import { CONSOLE_FILE, DEFAULT_RUNS_FOLDER } from '../store/layout';
import { laterRunsOf, reserveRunFolder } from '../store/runs-folder';
import { fail, printable, say, write } from './output';
import { STOP_SIGNALS } from './signals';
import type { TrainOptions } from './train';

/** A command that takes longer, and has no stop command, was not submitting a job. */
const SUBMITTING_MS = 10_000;
const TO_RECORD =
  'The training script needs rollscope.attach(trainer). verl needs +rollscope.enable=true, with the package installed by pip.';
const NOTHING_RECORDED = `The command ended, and recorded nothing. ${TO_RECORD}`;

function endOf(run: string, launch: Launch, outcome: CommandOutcome): LaunchEnd {
  if (outcome.stopped) return { status: 'stopped' };
  if (outcome.failure !== undefined) {
    // In a terminal there is no such file, and the user has seen the output already.
    const printed = readTail(join(run, CONSOLE_FILE));
    const cause = lastErrorIn(hideValues(printed, secretValues([launch, { ...process.env }])));
    return {
      status: 'failed',
      error: `The command failed (${outcome.failure})${cause ? `: ${cause}` : '.'}`,
    };
  }
  if (attemptNumbers(run).length > 0) return { status: 'finished' };
  const wasQuick = Date.now() - 1000 * (launch.start_time ?? 0) < SUBMITTING_MS;
  return wasQuick || launch.stop_command !== undefined
    ? { status: 'submitted' }
    : { status: 'failed', error: NOTHING_RECORDED };
}

async function report(run: string, json: boolean): Promise<void> {
  const { info, metrics } = await openRun(run);
  const { status, error } = info;
  if (json)
    await write(`${stringifyJson({ run, status, steps: metrics.times.step.at(-1) ?? 0 })}\n`);
  else if (status === 'queued' || status === 'running') {
    await write(
      `The command has returned. The job that it started will record to ${printable(run)}\n`,
    );
    if (status === 'queued') say(`Nothing is recorded yet. ${TO_RECORD}`);
  } else if (status !== 'failed') await write(`The run is ${status}: ${printable(run)}\n`);
  if (status === 'failed') fail(error ?? 'The trainer failed.', 1);
}

/** Returns what the signals so far have asked for. */
function stopOnSignals(
  launch: Launch,
  where: Surroundings,
  run: FollowedRun,
): () => StopRequest | undefined {
  let request: StopRequest | undefined;
  const onSignal = async (): Promise<void> => {
    if (request === undefined) say('Stopping. Press Ctrl+C again to stop without waiting.');
    request = request === undefined ? 'patient' : 'urgent';
    try {
      requestLaunchStop(run.path, request);
    } finally {
      await runStopCommand(launch, where);
    }
  };
  for (const signal of STOP_SIGNALS)
    process.on(signal, () => void onSignal().catch((error: unknown) => say(describeError(error))));
  return () => request;
}

export async function launchCommand(
  configPath: string,
  config: CommandConfig,
  { out, json = false, ...flags }: TrainOptions,
  { pythonPackage }: Installation,
): Promise<void> {
  const flag = Object.keys(flags).at(0);
  if (flag !== undefined)
    throw fileError(
      configPath,
      `--${flag} is for Rollscope's own trainer, and this config names a command`,
    );
  const config_path = resolve(configPath);
  const cwd = resolve(dirname(config_path), expandHome(config.cwd ?? ''));
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw fileError(configPath, `cwd names ${cwd}, and there is no such folder`);

  const name = defaultRunName(config, configPath);
  const run =
    out === undefined ? reserveRunFolder(resolve(DEFAULT_RUNS_FOLDER), name) : resolve(out);
  const launch: Launch = {
    command: config.command,
    stop_command: config.stop_command,
    cwd,
    config_path,
    run_path: run,
    // Safe in a shell with no quotes, and not that of any other job.
    job: `${basename(run).replace(/[^\w-]+/g, '_')}-${randomBytes(2).toString('hex')}`,
    start_time: Date.now() / 1000,
  };
  const where = { run, python: chosenPython(config_path), pythonPackage };
  beginLaunch(run, name, launch);
  const followed = new FollowedRun(run, name, launch);
  const signalled = stopOnSignals(launch, where, followed);
  if (process.stderr.isTTY) say(`Starting the command, with the run in ${run}`);
  const outcome = await supervise(launch, where, followed, signalled);
  const { path } = followed;
  followed.release();
  if (followed.isStandIn) {
    const how = outcome.stopped ? 'was stopped' : (outcome.failure ?? 'finished');
    throw fileError(run, `the run was deleted, and its command has now ended (${how})`);
  }
  updateLaunch(path, { ...launch, end: endOf(path, launch, outcome) });
  // A command that retries ends as its last try did.
  await report(outcome.failure === undefined ? (laterRunsOf(path).at(-1) ?? path) : path, json);
  await hideSecretsInOutput(path, secretValues([launch, { ...process.env }]));
}
