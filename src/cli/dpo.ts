// `rollscope dpo`: the dpo preset, set by flags.
import { constants, copyFileSync, existsSync, mkdirSync, statSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import { atPath, fileError, InputError } from '../platform/errors';
import type { Installation } from '../platform/installation';
import { RUN_FILE, SYNTHETIC_FILE } from '../store/layout';
import { trainCommand, type TrainOptions } from './train';
import { flagLayer, namedLayer } from './train-config';

const KEYS = {
  reference_model_path: 'model',
  beta: 'dpo.beta',
  dpo_batch_size: 'data.train_batch_size',
  dpo_learning_rate: 'actor.optim.lr',
  dpo_num_epochs: 'trainer.total_epochs',
  num_synthetic_samples: 'data.num_synthetic_samples',
  save_dir: 'dpo.save_dir',
  model_name: 'dpo.model_name',
  loss_type: 'dpo.loss_type',
} as const;

/** The usual values for DPO. The preset's own are tuned for the built-in model. */
const DEFAULTS = {
  data: { train_batch_size: 4 },
  actor: { optim: { lr: 5e-6 } },
  trainer: { test_freq: 100, save_freq: 200 },
};

export interface DpoOptions
  extends Omit<TrainOptions, 'preset'>, Partial<Record<keyof typeof KEYS, string | number>> {
  readonly preference_data_path?: string;
  readonly create_synthetic_data?: boolean;
}

/** Checked before training, and filled once the pairs are made. */
function copierTo(path: string): (run: string) => void {
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? extname(path) === '';
  const file = isFolder ? join(path, SYNTHETIC_FILE) : path;
  if (!/\.(jsonl?|ndjson)$/i.test(file))
    throw fileError(
      file,
      'synthetic pairs are written as JSON Lines, so name a .jsonl file or a folder',
    );
  if (existsSync(file))
    throw fileError(
      file,
      'synthetic pairs would replace this file. To train on it, leave out --create_synthetic_data',
    );
  atPath(file, () => mkdirSync(dirname(file), { recursive: true }));
  return (run) =>
    atPath(file, () => copyFileSync(join(run, SYNTHETIC_FILE), file, constants.COPYFILE_EXCL));
}

export function dpoCommand(options: DpoOptions, installation: Installation): Promise<void> {
  const { preference_data_path: data, create_synthetic_data: synthetic, out } = options;
  const resume = options.resume === true && out !== undefined && existsSync(join(out, RUN_FILE));
  if (data === undefined && !synthetic && !resume) {
    throw new InputError(
      'Name the pairs with --preference_data_path, or generate pairs with --create_synthetic_data.',
    );
  }
  if (options.steps !== undefined && options.dpo_num_epochs !== undefined)
    throw new InputError('Give --steps or --dpo_num_epochs, not both.');
  const layers = [
    ...(resume ? [] : [namedLayer('dpo', DEFAULTS)]),
    // Epochs take over from the steps that a resumed run was given.
    ...(options.dpo_num_epochs === undefined
      ? []
      : [namedLayer('dpo', { trainer: { total_training_steps: null } })]),
    ...Object.entries(KEYS).flatMap(([flag, key]) =>
      flagLayer(`--${flag}`, key, options[flag as keyof typeof KEYS]),
    ),
    ...flagLayer('--preference_data_path', 'data.train_files', synthetic ? undefined : data),
  ];
  const onStart = synthetic && data !== undefined && !resume ? copierTo(data) : undefined;
  return trainCommand(undefined, { ...options, preset: 'dpo' }, installation, { layers, onStart });
}
