// What each trainer calls the settings that findings and what-if lead to.
import type { Framework } from '../frameworks';
import { settingAt } from '../platform/settings';
import type { RunInfo } from '../run/run';

type Keys = Readonly<Partial<Record<'rollscope' | 'verl' | 'trl' | 'openrlhf', string>>>;

const same = (key: string): Keys => ({ rollscope: key, verl: key });
const actor = (key: string): Keys => ({ rollscope: key, verl: `actor_rollout_ref.${key}` });

const KEYS = {
  lr: { ...actor('actor.optim.lr'), trl: 'learning_rate', openrlhf: 'actor_learning_rate' },
  max_response_length: {
    ...same('data.max_response_length'),
    trl: 'max_completion_length',
    openrlhf: 'generate_max_len',
  },
  group_size: { ...actor('rollout.n'), trl: 'num_generations', openrlhf: 'n_samples_per_prompt' },
  max_num_gen_batches: same('algorithm.filter_groups.max_num_gen_batches'),
  reward_function: {
    ...same('custom_reward_function.path'),
    trl: 'reward_funcs',
    openrlhf: 'remote_rm_url',
  },
  kl_coef: { ...actor('actor.kl_loss_coef'), trl: 'beta', openrlhf: 'init_kl_coef' },
  entropy_coeff: { ...actor('actor.entropy_coeff'), openrlhf: 'entropy_loss_coef' },
  updates: { ...actor('actor.ppo_mini_batch_size'), trl: 'num_iterations', openrlhf: 'max_epochs' },
  rollout_correction: {
    rollscope: 'actor.tis_imp_ratio_cap',
    verl: 'algorithm.rollout_correction.rollout_is',
    trl: 'vllm_importance_sampling_mode',
  },
  sampler_temperature: { rollscope: 'adaptive.sampler.temperature' },
  buffer_size: { rollscope: 'adaptive.sampler.buffer_size' },
  dpo_beta: { rollscope: 'dpo.beta', trl: 'beta', openrlhf: 'beta' },
  clip_ratio_low: { ...actor('actor.clip_ratio_low'), trl: 'epsilon' },
  clip_ratio_high: { ...actor('actor.clip_ratio_high'), trl: 'epsilon_high' },
  clip_ratio_c: { ...actor('actor.clip_ratio_c'), trl: 'delta' },
  tis_imp_ratio_cap: {
    ...actor('actor.tis_imp_ratio_cap'),
    trl: 'vllm_importance_sampling_clip_max',
  },
  loss_agg_mode: { ...actor('actor.loss_agg_mode'), trl: 'loss_type' },
  norm_adv_by_std_in_grpo: { ...same('algorithm.norm_adv_by_std_in_grpo'), trl: 'scale_rewards' },
  overlong_enable: same('reward_model.overlong_buffer.enable'),
  overlong_len: same('reward_model.overlong_buffer.len'),
  overlong_penalty_factor: same('reward_model.overlong_buffer.penalty_factor'),
} satisfies Record<string, Keys>;

export type SettingName = keyof typeof KEYS;

export function keyIn(name: SettingName, framework: Framework): string | undefined {
  const keys: Keys = KEYS[name];
  return framework === 'other'
    ? undefined
    : keys[framework.startsWith('trl') ? 'trl' : (framework as keyof Keys)];
}

/** The key in a run's own trainer, and its value there if that was logged. */
export function trainerKey(
  name: SettingName,
  { framework, config = {} }: RunInfo,
): { key: string | undefined; now: unknown } {
  // A run has its KL in the loss or in the reward, and its reward from a function, parts or a model.
  const inUse = [
    ['kl_coef', 'algorithm.use_kl_in_reward', 'algorithm.kl_ctrl.kl_coef'],
    ['reward_function', 'reward_model.parts.0', 'reward_model.parts'],
    ['reward_function', 'reward_model.enable', 'reward_model.model.path'],
  ].find(([setting, sign]) => setting === name && settingAt(config, sign));
  const usual = keyIn(name, framework);
  const klSwitch = name === 'kl_coef' ? usual?.replace('kl_loss_coef', 'use_kl_loss') : undefined;
  const key = inUse?.[2] ?? (klSwitch && settingAt(config, klSwitch) === false ? klSwitch : usual);
  return { key, now: key && settingAt(config, key) };
}

/** As that trainer's command line takes it. */
export function overrideFor(
  key: string,
  value: string | number | boolean,
  framework: Framework,
): string {
  if (framework === 'rollscope') return `--set ${key}=${String(value)}`;
  const text = typeof value === 'boolean' ? (value ? 'True' : 'False') : String(value);
  return framework === 'verl' ? `${key}=${text}` : `--${key} ${text}`;
}
