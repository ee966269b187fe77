// OpenRLHF's flags. Release 0.10.2 put them all into sections.
import { settingAt, type Settings } from '../../platform/settings';
import type { SettingKeys } from '../settings';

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
    kl_coef: 'init_kl_coef',
    entropy_coeff: 'entropy_loss_coef',
    reward_function: 'remote_rm_url',
  };
}

export const keysIn = (config: Settings, isDpo: boolean): SettingKeys =>
  hasSections(config) === false ? flatKeys(config, isDpo) : sectionedKeys(config, isDpo);
