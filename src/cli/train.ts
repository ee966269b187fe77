import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { RunConfig } from '../config/schema';
import { DEFAULT_RUNS_FOLDER, RUN_FILE } from '../runs/folder/layout';
import { fileError, InputError } from '../runs/io/errors';
import { stringifyJson } from '../runs/io/json';
import { openRun } from '../runs/open';
import type { Run, RunInfo } from '../runs/run';
import { formatEngine } from '../shared/format';
import { isCommit, parseModelId } from '../train/hub/cache';
import { pinInputs } from '../train/inputs';
import type { Installation } from '../train/installation';
import { train } from '../train/trainer';
import { downloadProgress } from './download';
import { describeOutcome, outcomeOf } from './outcome';
import { printable, say, write, type OutputOptions } from './output';
import { Progress } from './progress';
import { watchForSignals } from './signals';
import {
  ConfigFile,
  flagLayers,
  namedLayer,
  resolveLayers,
  type ConfigFlags,
  type Layer,
} from './train-config';

export interface TrainOptions extends ConfigFlags, OutputOptions {
  readonly out?: string;
  readonly resume?: boolean;
}

async function runToResume(
  { out, resume }: TrainOptions,
  hasSettings: boolean,
): Promise<RunInfo | undefined> {
  if (!resume) return undefined;
  if (out === undefined) throw new InputError('--resume needs --out, the folder of the run.');
  const info = existsSync(join(out, RUN_FILE)) ? (await openRun(out)).info : undefined;
  if (info && info.framework !== 'rollscope')
    throw fileError(out, 'another trainer recorded this run, so only that one can resume it');
  if (!info?.config && !hasSettings) {
    throw fileError(out, 'there are no settings here to resume with. Name a config or a --preset');
  }
  return info;
}

/** A model's branch may have moved on since the run began. */
function withEarlierCommit(config: RunConfig, earlier: RunInfo | undefined): RunConfig {
  const [pinned, id] = [String(earlier?.config?.model), parseModelId(config.model ?? '')];
  const isSame = id && !isCommit(id.revision) && pinned.startsWith(`${id.repository}@`);
  return isSame ? { ...config, model: pinned } : config;
}

async function report(run: Run, json: boolean): Promise<void> {
  const outcome = outcomeOf(run);
  if (json) {
    await write(`${stringifyJson(outcome)}\n`);
    return;
  }
  await write(
    `${outcome.status === 'finished' ? 'Finished' : 'Stopped'} at step ${outcome.steps}. Held-out ${describeOutcome(run)}.\n`,
  );
  await write(`Run: ${printable(outcome.run)}\n`);
}

/** What another command adds to `train`. */
export interface TrainExtras {
  /** Over a resumed run's settings and the config file, and under the other flags. */
  readonly layers?: readonly Layer[];
  readonly onStart?: (folder: string) => void;
}

export async function trainCommand(
  configPath: string | undefined,
  options: TrainOptions,
  installation: Installation,
  extras: TrainExtras = {},
): Promise<void> {
  const earlier = await runToResume(options, (configPath ?? options.preset) !== undefined);
  const file = configPath === undefined ? undefined : new ConfigFile(configPath);
  if (file?.document.sweep !== undefined)
    say('This trains the config alone. `rollscope sweep` runs its sweep.');
  const layers = [
    ...(earlier?.config ? [namedLayer(earlier.path, earlier.config)] : []),
    ...(file ? [file.layer()] : []),
    ...(extras.layers ?? []),
    ...flagLayers(options),
  ];
  const [parent, out] = [
    resolve(DEFAULT_RUNS_FOLDER),
    options.out === undefined ? undefined : resolve(options.out),
  ];
  let progress: Progress | undefined;
  const folder = await train({
    config: await pinInputs(
      withEarlierCommit(resolveLayers(layers), earlier),
      out === undefined ? [parent] : [dirname(out), parent],
      downloadProgress(),
    ),
    configPath: configPath === undefined ? earlier?.configPath : resolve(configPath),
    target: out === undefined ? { parent } : { folder: out },
    resume: options.resume ?? false,
    installation,
    stopRequested: watchForSignals(),
    onStart({ folder: path, engine, firstStep, totalSteps }) {
      const verb = firstStep > 0 ? `Resuming at step ${firstStep}` : 'Training';
      say(`${verb} on the ${formatEngine(engine.name)} engine, in ${path}`);
      if (engine.note) say(engine.note);
      extras.onStart?.(path);
      progress = new Progress(totalSteps);
    },
    onWarning: say,
    onStep(step, metrics) {
      progress?.show(step, metrics);
    },
  }).finally(() => {
    progress?.end();
  });
  await report(await openRun(folder), options.json ?? false);
}
