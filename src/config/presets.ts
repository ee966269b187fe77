// The rates and batch sizes are tuned for the built-in model. docs/benchmarks.md has the results.
import { mergeSettings } from '../platform/settings';
import type { PartialConfig, PresetName } from './schema';

/** What a run does in a step. All the online algorithms share one loop. */
export type Method = 'online' | 'sft' | 'reward-model' | 'dpo';

export interface Preset {
  readonly title: string;
  readonly about: string;
  /** Its heading in the list of presets. */
  readonly family: string;
  readonly method: Method;
  /** Where it differs from the schema's defaults. */
  readonly settings: PartialConfig;
}

function family(
  name: string,
  method: Method = 'online',
): (title: string, about: string, ...layers: PartialConfig[]) => Preset {
  return (title, about, ...layers) => ({
    title,
    about,
    family: name,
    method,
    settings: mergeSettings(...layers),
  });
}

const criticFree = family('Without a critic');
const actorCritic = family('With a value head');
const adaptive = family('Adaptive sampling');
const PREFERENCES = 'RLHF and preferences';

/** None of DAPO's techniques, but for the token-level loss, which is verl's default. */
const PLAIN: PartialConfig = {
  actor: { clip_ratio_high: null, clip_ratio_c: 3 },
  algorithm: { filter_groups: { enable: false } },
  reward_model: { overlong_buffer: { enable: false } },
};
/** One response to each prompt. */
const UNGROUPED: PartialConfig = {
  data: { train_batch_size: 128 },
  rollout: { n: 1 },
  actor: { ppo_mini_batch_size: 32 },
};
/** The ratio is then always 1, and the clipped loss is the plain policy gradient. */
const oneUpdate = (groups: number): PartialConfig => ({
  actor: { ppo_mini_batch_size: groups, ppo_epochs: 1, optim: { lr: 3e-4 } },
});
const VALUE_HEAD: PartialConfig = {
  algorithm: { adv_estimator: 'gae', gamma: 0.99, lam: 0.95 },
  actor: { entropy_coeff: 0.01 },
};
const PPO: PartialConfig[] = [
  PLAIN,
  UNGROUPED,
  VALUE_HEAD,
  {
    actor: { ppo_mini_batch_size: 64, ppo_epochs: 4 },
    algorithm: {
      use_kl_in_reward: true,
      kl_ctrl: { type: 'adaptive', kl_coef: 0.02, horizon: 2000 },
    },
  },
];
const OFFLINE: PartialConfig = {
  reward_model: { overlong_buffer: { enable: false } },
  trainer: { total_training_steps: null, test_freq: 25, save_freq: 100 },
};

export const PRESETS: Readonly<Record<PresetName, Preset>> = {
  dapo: criticFree(
    'DAPO',
    'Clip-Higher, dynamic sampling, token-level loss and a soft overlong penalty',
  ),
  grpo: criticFree(
    'GRPO',
    'Advantages normalised within each group, a mean over responses, and a KL loss',
    PLAIN,
    {
      actor: { loss_agg_mode: 'seq-mean-token-mean', use_kl_loss: true },
    },
  ),
  'dr-grpo': criticFree(
    'Dr. GRPO',
    'GRPO without normalising by response length or group std',
    PLAIN,
    {
      actor: { loss_agg_mode: 'seq-mean-token-sum-norm' },
      algorithm: { norm_adv_by_std_in_grpo: false },
    },
  ),
  rloo: criticFree(
    'RLOO',
    'Leave-one-out baseline (the mean reward of the rest of the group), and one update per step',
    PLAIN,
    oneUpdate(16),
    {
      actor: { loss_agg_mode: 'seq-mean-token-sum' },
      algorithm: { adv_estimator: 'rloo' },
    },
  ),
  reinforce: criticFree(
    'REINFORCE',
    'The plain policy gradient: no baseline, and one update per step',
    PLAIN,
    UNGROUPED,
    oneUpdate(128),
    {
      actor: { loss_agg_mode: 'seq-mean-token-sum' },
      algorithm: { adv_estimator: 'reinforce' },
    },
  ),
  'reinforce++': criticFree(
    'REINFORCE++',
    'Returns whitened over the batch, a KL reward on each token, and the clipped loss',
    PLAIN,
    UNGROUPED,
    {
      algorithm: { adv_estimator: 'reinforce_plus_plus', use_kl_in_reward: true },
    },
  ),
  gspo: criticFree(
    'GSPO',
    'One sequence-level ratio per response, with a narrow clip range',
    PLAIN,
    {
      actor: {
        policy_loss: { loss_mode: 'gspo' },
        loss_agg_mode: 'seq-mean-token-mean',
        clip_ratio_low: 0.03,
        clip_ratio_high: 0.04,
      },
    },
  ),
  cispo: criticFree(
    'CISPO',
    'Clips the importance weight, so that every token keeps its gradient',
    PLAIN,
    {
      actor: { policy_loss: { loss_mode: 'cispo' }, clip_ratio_low: 1, clip_ratio_high: 0.28 },
    },
  ),
  a2c: actorCritic(
    'A2C',
    'GAE, an entropy bonus, and one update per step',
    PLAIN,
    UNGROUPED,
    VALUE_HEAD,
    oneUpdate(128),
  ),
  ppo: actorCritic(
    'PPO',
    'GAE, clipped policy and value losses, an entropy bonus and an adaptive KL reward',
    ...PPO,
  ),
  sft: family(PREFERENCES, 'sft')(
    'SFT',
    'Stage 1: supervised fine-tuning on demonstrations',
    OFFLINE,
  ),
  'reward-model': family(PREFERENCES, 'reward-model')(
    'Reward model',
    'Stage 2: learns to score responses from pairs (Bradley-Terry)',
    OFFLINE,
    {
      actor: { optim: { lr: 3e-4 } },
    },
  ),
  rlhf: family(PREFERENCES)(
    'RLHF',
    'Stage 3: PPO against a reward model, with true accuracy also logged',
    ...PPO,
    {
      reward_model: { enable: true },
      // With PPO's own coefficient, the policy drifts into mistakes that the reward model cannot see.
      algorithm: { kl_ctrl: { kl_coef: 0.3 } },
    },
  ),
  dpo: family(PREFERENCES, 'dpo')(
    'DPO',
    'Learns from pairs directly, with no reward model',
    OFFLINE,
    {
      actor: { optim: { lr: 2e-5 } },
    },
  ),
  'adaptive-conservative': adaptive(
    'Adaptive, conservative',
    'A small buffer, flat priorities and a narrow clip range that adapts',
    PLAIN,
    {
      actor: { clip_ratio: 0.1 },
      adaptive: {
        sampler: { enable: true, buffer_size: 5000, temperature: 2 },
        clipping: { enable: true },
      },
    },
  ),
  'adaptive-aggressive': adaptive(
    'Adaptive, aggressive',
    'A large buffer, sharp priorities and a wide clip range that adapts',
    PLAIN,
    {
      actor: { clip_ratio: 0.3 },
      adaptive: {
        sampler: { enable: true, buffer_size: 50_000, temperature: 0.5 },
        clipping: { enable: true },
      },
    },
  ),
  replay: adaptive('Replay', 'Prioritised replay of a logged run, with no new sampling', PLAIN, {
    replay: { enable: true, ratio: 1 },
    trainer: { total_training_steps: 30 },
  }),
};

export function presetNamed(name: unknown): Preset | undefined {
  return Object.entries(PRESETS).find(([key]) => key === name)?.[1];
}
