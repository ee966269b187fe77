// Which keys each method reads. An entry is a key, or a whole section.
import { flattenSettings, isSettings, settingAt, type Settings } from '../platform/settings';
import { PRESETS, type Method } from './presets';
import { runConfigSchema, type RunConfig } from './schema';

const OFFLINE_ONLY = ['data.num_synthetic_samples', 'trainer.total_epochs'];
const ONLINE_ONLY = [
  'data.gen_batch_size',
  'actor',
  'critic',
  'algorithm',
  'adaptive',
  'replay',
  'reward_model.num_examine',
];
const OPTIMISER = ['actor.optim', 'actor.grad_clip', 'actor.ppo_max_token_len_per_gpu'];

const SCOPES: Readonly<Record<Method, { unread: readonly string[]; except: readonly string[] }>> = {
  online: { unread: [...OFFLINE_ONLY, 'dpo'], except: [] },
  sft: { unread: [...ONLINE_ONLY, 'dpo', 'rollout.n'], except: OPTIMISER },
  'reward-model': {
    unread: [...ONLINE_ONLY, 'dpo', 'data.val_max_samples', 'rollout.val_kwargs'],
    except: [...OPTIMISER, 'critic.optim'],
  },
  dpo: { unread: ONLINE_ONLY, except: OPTIMISER },
};

const isAmong = (key: string, entries: readonly string[]): boolean =>
  entries.some((entry) => `${key}.`.startsWith(`${entry}.`));

export function readsKey(method: Method, key: string): boolean {
  return !isAmong(key, SCOPES[method].unread) || isAmong(key, SCOPES[method].except);
}

/** Without the keys that its method does not read. This is what a run stores. */
export function settingsInUse(config: RunConfig): Settings {
  const prune = (settings: Settings, prefix: string): Settings =>
    Object.fromEntries(
      Object.entries(settings).flatMap(([name, value]) => {
        const kept = isSettings(value) ? prune(value, `${prefix}${name}.`) : value;
        const isRead = isSettings(kept) && Object.keys(kept).length > 0;
        return isRead || readsKey(PRESETS[config.preset].method, prefix + name)
          ? [[name, kept]]
          : [];
      }),
    );
  return prune(config, '');
}

/** Settings that do something only while a switch is on: what turns it on, whether it is, and the keys. */
const SWITCHED: readonly (readonly [
  how: string,
  isOn: (config: RunConfig) => boolean,
  ...keys: string[],
])[] = [
  [
    'actor.use_kl_loss is true',
    ({ actor }) => actor.use_kl_loss,
    'actor.kl_loss_coef',
    'actor.kl_loss_type',
  ],
  [
    'algorithm.use_kl_in_reward is true',
    ({ algorithm }) => algorithm.use_kl_in_reward,
    'algorithm.kl_penalty',
    'algorithm.kl_ctrl',
  ],
  [
    'algorithm.adv_estimator is gae',
    ({ algorithm, preset }) => algorithm.adv_estimator === 'gae' || preset === 'reward-model',
    'critic',
    'algorithm.lam',
  ],
  [
    'adaptive.sampler.enable is true',
    ({ adaptive, replay }) => adaptive.sampler.enable || replay.enable,
    'adaptive.sampler',
  ],
  [
    'adaptive.clipping.enable is true',
    ({ adaptive }) => adaptive.clipping.enable,
    'adaptive.clipping',
  ],
  ['lora.rank is above 0', ({ lora }) => lora.rank !== 0, 'lora.alpha', 'lora.target_modules'],
  ['replay.enable is true', ({ replay }) => replay.enable, 'replay'],
  [
    'custom_reward_function.path is set',
    ({ custom_reward_function }) => custom_reward_function.path !== null,
    'custom_reward_function',
  ],
];

/** A sentence for each setting that was changed from the preset's, and does nothing. It is no error: a sweep may turn the switch. */
export function idleSettings(config: RunConfig): string[] {
  const preset = runConfigSchema.parse(PRESETS[config.preset].settings);
  const changed = flattenSettings(config).filter(
    ([key, value]) => value !== settingAt(preset, key) && !key.endsWith('.enable'),
  );
  return SWITCHED.filter(([, isOn]) => !isOn(config)).flatMap(([how, , ...keys]) =>
    changed
      .filter(([key]) => isAmong(key, keys))
      .map(([key]) => `${key} has no effect unless ${how}.`),
  );
}
