import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { conceptOf, type ConceptId } from '../runs/concepts';
import { DEFAULT_RUNS_FOLDER, RUN_FILE } from '../runs/folder/layout';
import { fileError, InputError } from '../runs/io/errors';
import { stringifyJson } from '../runs/io/json';
import { openRun } from '../runs/open';
import type { Run, RunInfo } from '../runs/run';
import { formatEngine, formatShare } from '../shared/format';
import type { Installation } from '../train/installation';
import { train } from '../train/trainer';
import { printable, write, type OutputOptions } from './output';
import { Progress } from './progress';
import { fileLayer, flagLayers, namedLayer, resolveLayers, type ConfigFlags } from './train-config';

export interface TrainOptions extends ConfigFlags, OutputOptions {
  readonly out?: string;
  readonly resume?: boolean;
}

const say = (text: string): boolean => process.stderr.write(`${printable(text)}\n`);

/** A signal ends the run after its current step, with a checkpoint. */
function watchForSignals(): () => boolean {
  let asked = false;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(signal, () => (asked = true));
  }
  return () => asked;
}

async function runToResume(
  { out, resume }: TrainOptions,
  hasSettings: boolean,
): Promise<RunInfo | undefined> {
  if (!resume) return undefined;
  if (out === undefined) throw new InputError('--resume needs --out, the folder of the run.');
  const info = existsSync(join(out, RUN_FILE)) ? (await openRun(out)).info : undefined;
  if (!info?.config && !hasSettings) {
    throw fileError(out, 'there are no settings here to resume with. Name a config or a --preset');
  }
  return info;
}

async function report({ info, metrics }: Run, json: boolean): Promise<void> {
  const heldOut = (at: number): { accuracy: number | undefined; overlong: number | undefined } => {
    // A resume with another rollout.val_kwargs.n goes on under another name.
    const value = (concept: ConceptId): number | undefined =>
      [...metrics.series]
        .filter(([name]) => conceptOf(name, 'rollscope') === concept)
        .flatMap(([, series]) => series.value)
        .at(at);
    return { accuracy: value('held-out-accuracy'), overlong: value('held-out-overlong') };
  };
  const [before, after, steps] = [heldOut(0), heldOut(-1), metrics.times.step.at(-1) ?? 0];
  if (json) {
    const document = {
      run: info.path,
      backend: info.engine,
      status: info.status,
      steps,
      before,
      after,
    };
    await write(`${stringifyJson(document)}\n`);
    return;
  }
  const change = (key: 'accuracy' | 'overlong'): string =>
    `${formatShare(before[key] ?? NaN)} → ${formatShare(after[key] ?? NaN)}`;
  const ending = info.status === 'finished' ? 'Finished' : 'Stopped';
  await write(
    `${ending} at step ${steps}. Held-out accuracy ${change('accuracy')}, overlong ${change('overlong')}.\n`,
  );
  await write(`Run: ${printable(info.path)}\n`);
}

export async function trainCommand(
  configPath: string | undefined,
  options: TrainOptions,
  installation: Installation,
): Promise<void> {
  const stopRequested = watchForSignals();
  const earlier = await runToResume(options, (configPath ?? options.preset) !== undefined);
  const config = resolveLayers([
    ...(earlier?.config ? [namedLayer(earlier.path, earlier.config)] : []),
    ...(configPath === undefined ? [] : [fileLayer(configPath)]),
    ...flagLayers(options),
  ]);

  const progress = new Progress(config.trainer.total_training_steps);
  const folder = await train({
    config,
    configPath: configPath === undefined ? earlier?.configPath : resolve(configPath),
    target:
      options.out === undefined
        ? { parent: resolve(DEFAULT_RUNS_FOLDER) }
        : { folder: resolve(options.out) },
    resume: options.resume ?? false,
    installation,
    stopRequested,
    onStart({ folder: path, engine, firstStep }) {
      const verb = firstStep > 0 ? `Resuming at step ${firstStep}` : 'Training';
      say(`${verb} on the ${formatEngine(engine.name)} engine, in ${path}`);
      if (engine.note) say(engine.note);
    },
    onStep(step, metrics) {
      progress.show(step, metrics);
    },
  }).finally(() => {
    progress.end();
  });
  await report(await openRun(folder), options.json ?? false);
}
