import {
  isSettings,
  mergeSettings,
  settingAt,
  singleSetting,
  type Settings,
} from '../platform/settings';
import { configKeys } from './keys';
import { PRESETS } from './presets';
import { runConfigSchema, type PresetName, type RunConfig } from './schema';
import { readsKey } from './scope';

/** The settings that people change first. Completion offers the rest. */
const SHOWN = [
  'preset',
  'seed',
  'custom_reward_function.path',
  'data.max_response_length',
  'rollout.n',
  'actor.optim.lr',
  'actor.clip_ratio_low',
  'actor.clip_ratio_high',
  'actor.loss_agg_mode',
  'algorithm.filter_groups.enable',
];

/** More that matter once a switch, or a method, brings them into play. */
const SHOWN_IF: readonly (readonly [test: (config: RunConfig) => boolean, ...keys: string[]])[] = [
  [
    ({ reward_model }) => reward_model.overlong_buffer.enable,
    'reward_model.overlong_buffer.len',
    'reward_model.overlong_buffer.penalty_factor',
  ],
  [({ actor }) => actor.use_kl_loss, 'actor.kl_loss_coef'],
  [
    ({ algorithm }) => algorithm.adv_estimator === 'gae',
    'algorithm.gamma',
    'algorithm.lam',
    'critic.vf_coef',
  ],
  [({ algorithm }) => algorithm.use_kl_in_reward, 'algorithm.kl_ctrl.kl_coef'],
  [({ reward_model }) => reward_model.enable, 'model', 'reward_model.model.path'],
  [
    ({ adaptive }) => adaptive.sampler.enable,
    'adaptive.sampler.buffer_size',
    'adaptive.sampler.temperature',
  ],
  [({ replay }) => replay.enable, 'replay.path', 'replay.ratio'],
  [
    ({ preset }) => PRESETS[preset].method !== 'online',
    'model',
    'data.train_files',
    'data.train_batch_size',
    'dpo.beta',
    'trainer.total_epochs',
  ],
  [() => true, 'trainer.total_training_steps'],
];

function print(settings: Settings, prefix: string, indent: string): string {
  const entries = Object.entries(settings).map(([name, value]) => {
    const path = prefix + name;
    const key = `${indent}  "${name}": `;
    if (isSettings(value)) return key + print(value, `${path}.`, `${indent}  `);
    const about = configKeys().find((known) => known.path === path)?.description ?? '';
    return `${indent}  // ${about}\n${key}${JSON.stringify(value)}`;
  });
  return `{\n${entries.join(',\n')}\n${indent}}`;
}

/** Whether a reward function of the user's would be what the preset learns from. */
export function learnsFromFunction(preset: PresetName): boolean {
  const { method, settings } = PRESETS[preset];
  return method === 'online' && !settings.reward_model?.enable && !settings.replay?.enable;
}

/** The text of a new config file, with the preset's own values. `rewardFile` is relative to it. */
export function configTemplate(preset: PresetName, rewardFile?: string): string {
  const config = runConfigSchema.parse({
    ...PRESETS[preset].settings,
    preset,
    custom_reward_function: { path: rewardFile },
  });
  const keys = [
    ...SHOWN,
    ...SHOWN_IF.flatMap(([applies, ...more]) => (applies(config) ? more : [])),
  ].filter(
    (key) =>
      readsKey(PRESETS[preset].method, key) &&
      (key !== 'custom_reward_function.path' || rewardFile !== undefined),
  );
  // A clip bound that is null is written as the number that stands in for it.
  const valueOf = (path: string): unknown =>
    settingAt(config, path) ?? settingAt(config, path.replace(/_(low|high)$/, ''));
  return `${print(mergeSettings(...keys.map((path) => singleSetting(path, valueOf(path)))), '', '')}\n`;
}
