// OpenRLHF's flags. Release 0.10.2 put them all into sections.
import { asNumber } from '../../platform/json';
import { settingAt, type Settings } from '../../platform/settings';
import type { Setting, SettingName, SettingValue, SettingValues, Trainer } from '../framework';
import {
  argumentsFrom,
  asFlag,
  assignKey,
  settingIn,
  type Assignments,
  type SettingKeys,
} from '../settings';

export const NEWEST = '0.11';

/** Undefined if the config does not show which it has. */
export function hasSections(config: Settings): boolean | undefined {
  if ('ckpt' in config) return true;
  return 'pretrain' in config || 'actor_learning_rate' in config ? false : undefined;
}

function sectionedKeys(config: Settings, isDpo: boolean): SettingKeys {
  const prefix = isDpo ? '' : 'actor.';
  const optimiser = settingAt(config, `${prefix}optim`) === 'muon' ? 'muon' : 'adam';
  const shared: SettingKeys = {
    lr: `${prefix}${optimiser}.lr`,
    grad_clip: `${prefix}max_norm`,
    save_freq: 'ckpt.save_steps',
    epochs: 'train.max_epochs',
  };
  if (isDpo) return { ...shared, model: 'model.model_name_or_path', dpo_beta: 'model.beta' };
  return {
    ...shared,
    model: 'actor.model_name_or_path',
    max_response_length: 'rollout.max_new_tokens',
    group_size: 'rollout.n_samples_per_prompt',
    temperature: 'rollout.temperature',
    updates: 'train.max_epochs',
    clip_ratio_low: ['actor.eps_clip_low_high', 'actor.eps_clip'],
    clip_ratio_high: ['actor.eps_clip_low_high', 'actor.eps_clip'],
    overlong_enable: 'reward.overlong_buffer_len',
    overlong_len: 'reward.overlong_buffer_len',
    overlong_penalty_factor: 'reward.overlong_penalty_factor',
    kl_coef: 'algo.kl.init_coef',
    entropy_coeff: 'actor.entropy_coef',
    reward_function: 'reward.remote_url',
  };
}

function flatKeys(config: Settings, isDpo: boolean): SettingKeys {
  const shared: SettingKeys = {
    model: 'pretrain',
    grad_clip: 'max_norm',
    save_freq: 'save_steps',
    epochs: 'max_epochs',
  };
  if (isDpo) return { ...shared, lr: 'learning_rate', dpo_beta: 'beta' };
  return {
    ...shared,
    lr: 'actor_learning_rate',
    max_response_length: 'max_new_tokens' in config ? 'max_new_tokens' : 'generate_max_len',
    group_size: 'n_samples_per_prompt',
    temperature: 'temperature',
    updates: 'max_epochs',
    clip_ratio_low: ['eps_clip_low_high', 'eps_clip'],
    clip_ratio_high: ['eps_clip_low_high', 'eps_clip'],
    overlong_enable: 'overlong_buffer_len',
    overlong_len: 'overlong_buffer_len',
    overlong_penalty_factor: 'overlong_penalty_factor',
    kl_coef: 'init_kl_coef',
    entropy_coeff: 'entropy_loss_coef',
    reward_function: 'remote_rm_url',
  };
}

function keysIn(config: Settings, isDpo: boolean): SettingKeys {
  return hasSections(config) === false ? flatKeys(config, isDpo) : sectionedKeys(config, isDpo);
}

export function openRlhfSettings(
  config: Settings,
  isDpo: boolean,
): Pick<Trainer, 'setting' | 'argumentsFor'> {
  const keys = keysIn(config, isDpo);
  // The prompt and the response share this many tokens.
  const totalKey = hasSections(config) === false ? 'max_len' : 'data.max_len';
  const total = asNumber(settingAt(config, totalKey));

  function setting(name: SettingName): Setting | undefined {
    const found = settingIn(config, keys, name);
    if (!found) return undefined;
    if (name === 'max_response_length' && found.value === undefined && total !== undefined)
      return { key: totalKey, loggedKey: totalKey, value: undefined };
    if (name.startsWith('clip_ratio_') && Array.isArray(found.value))
      return { ...found, value: found.value.at(name === 'clip_ratio_low' ? 0 : 1) };
    return name === 'overlong_enable' ? { ...found, value: Boolean(found.value) } : found;
  }

  function assign(name: SettingName, value: SettingValue, wanted: SettingValues): Assignments {
    const valueOf = (other: SettingName): number | undefined =>
      asNumber(wanted[other] ?? setting(other)?.value);
    switch (name) {
      case 'clip_ratio_low':
      case 'clip_ratio_high': {
        const bounds = [valueOf('clip_ratio_low'), valueOf('clip_ratio_high')];
        return bounds.includes(undefined) ? undefined : assignKey(setting(name), bounds.join(' '));
      }
      case 'max_response_length': {
        const now = asNumber(setting(name)?.value);
        const own = assignKey(settingIn(config, keys, name), value);
        if (total === undefined || !own) return own;
        // Otherwise the prompts would lose the tokens that the responses gain.
        return now === undefined ? undefined : [...own, [totalKey, total + Number(value) - now]];
      }
      case 'overlong_enable':
        // It has no switch: a buffer's length turns the penalty on.
        return undefined;
      default:
        return assignKey(setting(name), value);
    }
  }

  return {
    setting,
    argumentsFor: (changes, current) =>
      argumentsFrom(
        changes,
        (name, value) => assign(name, value, { ...current, ...changes }),
        (key, value) =>
          key.endsWith('eps_clip_low_high')
            ? [`--${key}`, ...String(value).split(' ')]
            : asFlag(key, value),
      ),
  };
}
