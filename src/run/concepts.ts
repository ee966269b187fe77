// What each trainer's names mean. `*` stands for a dataset's or a function's name, and `#` for a
// number. A framework's names are in order of preference. Rollscope's trainer logs verl's names too.

import type { Framework } from '../frameworks';

export type Unit = 'share' | 'tokens' | 'characters' | 'nats' | 'rounds' | 'seconds';

type ByFramework<T> = Readonly<Partial<Record<Framework, T>>>;

export interface Concept {
  readonly title: string;
  readonly unit?: Unit;
  /** One sentence on what is measured. */
  readonly about: string;
  readonly names: ByFramework<readonly string[]>;
  /** Where a framework's figure is easily misread. */
  readonly cautions?: ByFramework<string>;
}

/** What curves worked out from rollouts are named by. No trainer's name begins so. */
export const DERIVED = 'derived/';

/** In the order in which they matter. */
export const CONCEPTS = {
  reward: {
    title: 'Reward',
    about: 'Mean over the rollouts, before any KL penalty.',
    names: {
      verl: ['sampled/score/mean', 'critic/score/mean'],
      trl: ['reward'],
      'trl-ppo': ['objective/scores'],
      openrlhf: ['reward', 'rollout/reward_mean'],
      other: [
        'reward',
        'reward/mean',
        'reward_mean',
        'mean_reward',
        'avg_reward',
        'score',
        'derived/reward/mean',
      ],
    },
  },
  'preference-accuracy': {
    title: 'Preference accuracy',
    unit: 'share',
    about: 'Pairs whose chosen response has the higher reward. In DPO, that is the implicit one.',
    names: {
      rollscope: ['rewards/accuracies'],
      'trl-dpo': ['rewards/accuracies'],
      openrlhf: ['acc'],
    },
  },
  margin: {
    title: 'Reward margin',
    about:
      "The chosen response's implicit or learned reward minus the rejected one's. No reward function is involved.",
    names: {
      rollscope: ['rewards/margins'],
      'trl-dpo': ['rewards/margins'],
      openrlhf: ['derived/margin'],
    },
  },
  'held-out-preference-accuracy': {
    title: 'Held-out preference accuracy',
    unit: 'share',
    about: 'On pairs that are not trained on. A tie is not a win, so it starts at 0.',
    names: { rollscope: ['eval_rewards/accuracies'], 'trl-dpo': ['eval_rewards/accuracies'] },
  },
  'held-out-accuracy': {
    title: 'Held-out accuracy',
    unit: 'share',
    about: 'On prompts that are not trained on.',
    names: {
      verl: ['val-core/*/acc/mean@#'],
      openrlhf: ['eval_*_pass1'],
    },
  },
  'held-out-reward': {
    title: 'Held-out reward',
    about: 'On prompts that are not trained on.',
    names: {
      verl: ['val-core/*/reward/mean@#', 'val/test_score/*', 'val/reward'],
      trl: ['eval_reward'],
      other: ['eval_reward', 'val/reward', 'derived/eval/reward/mean'],
    },
  },
  length: {
    title: 'Response length',
    unit: 'tokens',
    about: 'Mean over the rollouts.',
    names: {
      verl: ['sampled/response_length/mean', 'response_length/mean'],
      trl: ['completions/mean_length', 'completion_length'],
      openrlhf: ['response_length', 'rollout/response_length_mean'],
      other: ['response_length/mean', 'derived/tokens/mean'],
    },
  },
  characters: {
    title: 'Response length',
    unit: 'characters',
    about: 'Mean over the rollouts. Their tokens were not logged.',
    names: { other: ['derived/characters/mean'] },
  },
  overlong: {
    title: 'Overlong',
    unit: 'share',
    about: 'Rollouts that end inside the penalty zone.',
    names: { rollscope: ['reward/overlong'] },
  },
  entropy: {
    title: 'Entropy',
    unit: 'nats',
    about: 'Mean over the sampled tokens.',
    names: {
      rollscope: ['entropy'],
      verl: ['actor/entropy', 'actor/entropy_loss'],
      trl: ['entropy'],
      'trl-ppo': ['policy/entropy_avg'],
      'trl-dpo': ['entropy'],
      openrlhf: ['entropy_loss'],
      other: ['entropy'],
    },
  },
  'clip-fraction': {
    title: 'Clip fraction',
    unit: 'share',
    about: 'Tokens held by the upper or lower bound, as a mean over the updates.',
    names: {
      verl: ['actor/pg_clipfrac'],
      trl: ['clip_ratio/region_mean', 'clip_ratio'],
      'trl-ppo': ['policy/clipfrac_avg'],
      openrlhf: ['ppo_clip_ratio'],
      other: ['clipfrac', 'clip_fraction'],
    },
  },
  'kl-reference': {
    title: 'KL to reference',
    unit: 'nats',
    about: 'How far the policy has moved from the reference model.',
    names: {
      verl: ['actor/kl_loss', 'actor/reward_kl_penalty', 'critic/kl'],
      trl: ['kl'],
      'trl-ppo': ['objective/kl'],
      openrlhf: ['kl'],
    },
    cautions: {
      'trl-ppo': 'A sum over each response, where other trainers log a mean over tokens.',
    },
  },
  'kl-old': {
    title: 'KL to old policy',
    unit: 'nats',
    about:
      'How far the updates moved from the sampling policy. It says nothing of the reference model, and can be negative.',
    names: { verl: ['actor/ppo_kl'], 'trl-ppo': ['policy/approxkl_avg'], openrlhf: ['ppo_kl'] },
  },
  'gradient-norm': {
    title: 'Gradient norm',
    about: 'Before clipping.',
    names: {
      verl: ['actor/grad_norm'],
      trl: ['grad_norm'],
      'trl-dpo': ['grad_norm'],
      openrlhf: ['actor_grad_norm', 'grad_norm'],
      other: ['grad_norm'],
    },
  },
  loss: {
    title: 'Loss',
    about: "As a mean over the step's updates. In RL, it is the policy's part alone.",
    names: {
      rollscope: ['loss'],
      verl: ['actor/pg_loss'],
      trl: ['loss'],
      'trl-ppo': ['loss/policy_avg'],
      'trl-dpo': ['loss'],
      openrlhf: ['policy_loss', 'loss'],
      other: ['loss'],
    },
  },
  truncated: {
    title: 'Truncated',
    unit: 'share',
    about: 'Rollouts cut at the length cap. This is not PPO clipping.',
    names: {
      verl: ['response_length/clip_ratio'],
      trl: ['completions/clipped_ratio'],
      openrlhf: ['rollout/truncated_rate', 'response_clip_ratio'],
    },
    cautions: {
      verl: "It counts responses as long as the padded batch. verl's V1 trainer pads to the longest, so a small value need not mean truncation.",
    },
  },
  'equal-rewards': {
    title: 'Groups with equal rewards',
    unit: 'share',
    about: 'Such a group has no advantage, and so gives no gradient.',
    names: {
      rollscope: ['equal_reward_share'],
      trl: ['frac_reward_zero_std'],
      other: ['derived/equal_reward_groups'],
    },
  },
  'sampling-rounds': {
    title: 'Sampling rounds',
    unit: 'rounds',
    about: 'Batches that dynamic sampling drew to fill the step.',
    names: { verl: ['num_gen_batches'] },
    cautions: {
      verl: "This is verl's DAPO recipe. It takes reward and length after dropping groups, which can hide a collapse. The recorder adds both from before.",
    },
  },
  accuracy: {
    title: 'Training accuracy',
    unit: 'share',
    about: 'Right answers among all sampled rollouts.',
    names: { rollscope: ['reward/acc'] },
  },
  'reward-part': {
    title: 'Reward part',
    about: "One reward function's mean, before its weight.",
    names: { rollscope: ['rewards/*/mean'], trl: ['rewards/*/mean', 'rewards/+'] },
  },
  'chosen-log-prob': {
    title: 'Chosen log-prob',
    unit: 'nats',
    about: 'Summed over each chosen response.',
    names: { rollscope: ['logps/chosen'], 'trl-dpo': ['logps/chosen'] },
  },
  'rejected-log-prob': {
    title: 'Rejected log-prob',
    unit: 'nats',
    about: 'Summed over each rejected response.',
    names: { rollscope: ['logps/rejected'], 'trl-dpo': ['logps/rejected'] },
  },
  'held-out-loss': {
    title: 'Held-out loss',
    about: 'On data that is not trained on.',
    names: { rollscope: ['eval_loss'], 'trl-dpo': ['eval_loss'], other: ['eval_loss'] },
  },
  'held-out-margin': {
    title: 'Held-out reward margin',
    about: 'On pairs that are not trained on.',
    names: { rollscope: ['eval_rewards/margins'], 'trl-dpo': ['eval_rewards/margins'] },
  },
  'learned-reward': {
    title: 'Learned reward',
    about:
      "The reward model's mean score. If it rises while true accuracy does not, the policy is exploiting the model.",
    names: { rollscope: ['reward/learned'] },
  },
  'value-loss': {
    title: 'Value loss',
    about: 'Half the squared error of the values, clipped.',
    names: { verl: ['critic/vf_loss'], 'trl-ppo': ['loss/value_avg'] },
  },
  'explained-variance': {
    title: 'Explained variance',
    about:
      "The share of the returns' variance that the values account for. 0 is no better than a constant.",
    names: { verl: ['critic/vf_explained_var'] },
  },
  'kl-coefficient': {
    title: 'KL coefficient',
    about: "Multiplies the KL that is taken from each token's reward.",
    names: { verl: ['actor/reward_kl_penalty_coeff'] },
  },
  'clip-range': {
    title: 'Clip range',
    about: 'The range that adaptive clipping gave the step.',
    names: { rollscope: ['actor/clip_range'] },
  },
  'ratio-bound': {
    title: 'Ratio bound',
    about: 'Where adaptive clipping put this bound for the step.',
    names: { rollscope: ['actor/ratio_bound_*'] },
  },
  'weight-variance': {
    title: 'Weight variance',
    about: 'Of sampling weight times ratio, over the tokens trained on.',
    names: { rollscope: ['sampler/weight_variance'] },
  },
  'effective-sample': {
    title: 'Effective sample size',
    unit: 'share',
    about:
      'Of the tokens trained on. It is 100% when sampling weight times ratio is the same for all.',
    names: { rollscope: ['sampler/effective_sample_share'] },
  },
  shift: {
    title: 'Distribution shift',
    about:
      'How far the latest rewards or values lie from those before, in standard deviations. Noise alone can pass the threshold.',
    names: { rollscope: ['shift/magnitude'] },
  },
  'shift-detected': {
    title: 'Shift detected',
    about:
      '1 where the shift passed its threshold and was significant. Fast learning is a shift too.',
    names: { rollscope: ['shift/detected'] },
  },
  'reference-reward': {
    title: "Reference model's reward",
    about: 'Mean over its responses to the same prompts.',
    names: { other: ['derived/ref_reward/mean'] },
  },
  'reward-after-kl': {
    title: 'Reward after KL penalty',
    about: 'The same as the reward, unless KL is a part of it.',
    names: {
      verl: ['critic/rewards/mean'],
      'trl-ppo': ['objective/rlhf_reward'],
      openrlhf: ['return'],
    },
  },
  'mismatch-probability': {
    title: 'Rollout mismatch, in probability',
    about: "The mean gap between the sampler's probabilities and the trainer's.",
    names: { verl: ['training/rollout_probs_diff_mean'] },
  },
  'mismatch-log-prob': {
    title: 'Rollout mismatch, in log-prob',
    unit: 'nats',
    about: "The mean absolute gap between the sampler's log-probs and the trainer's.",
    names: { trl: ['sampling/sampling_logp_difference/mean'] },
  },
  'mismatch-kl': {
    title: 'Rollout mismatch, as KL',
    unit: 'nats',
    about: "The mean of the sampler's log-prob minus the trainer's.",
    names: { verl: ['rollout_corr/kl'], openrlhf: ['vllm_kl'] },
  },
  'held-out-overlong': {
    title: 'Held-out overlong',
    unit: 'share',
    about: 'Held-out responses that end inside the penalty zone.',
    names: { verl: ['val-aux/*/overlong/mean@#'] },
  },
  'clip-high': {
    title: 'Clipped high',
    unit: 'share',
    about: 'Positive advantage, and a ratio above the upper bound.',
    names: { rollscope: ['actor/clipfrac_high'], trl: ['clip_ratio/high_mean'] },
  },
  'clip-low': {
    title: 'Clipped low',
    unit: 'share',
    about: 'Negative advantage, and a ratio below the lower bound.',
    names: { rollscope: ['actor/clipfrac_low'], trl: ['clip_ratio/low_mean'] },
  },
  'clip-dual': {
    title: 'Dual clip',
    unit: 'share',
    about: 'Negative advantage, and a ratio above the dual clip. This is not the lower bound.',
    names: { verl: ['actor/pg_clipfrac_lower'] },
  },
  'reward-max': {
    title: 'Highest reward',
    about: "Among the step's rollouts.",
    names: { verl: ['critic/score/max'] },
  },
  'reward-min': {
    title: 'Lowest reward',
    about: "Among the step's rollouts.",
    names: { verl: ['critic/score/min'] },
  },
  'advantage-max': {
    title: 'Highest advantage',
    about: 'It is 0 when every group has equal rewards.',
    names: { verl: ['critic/advantages/max'] },
  },
  'learning-rate': {
    title: 'Learning rate',
    about: "The policy's.",
    names: {
      verl: ['actor/lr'],
      trl: ['learning_rate'],
      'trl-ppo': ['lr'],
      'trl-dpo': ['learning_rate'],
      openrlhf: ['actor_lr', 'lr'],
      other: ['learning_rate', 'lr'],
    },
  },
  'step-time': {
    title: 'Step time',
    unit: 'seconds',
    about: 'Wall time of a step.',
    names: { verl: ['timing_s/step'], trl: ['step_time'] },
  },
} as const satisfies Record<string, Concept>;

/** Names that stand for no concept above, and do not mean what they seem to. */
export const FALSE_FRIENDS: ByFramework<Readonly<Record<string, string>>> = {
  verl: { 'actor/lr(1e-4)': 'The learning rate, in units of 1e-4.' },
  'trl-ppo': {
    'objective/entropy': 'A sum over each response, not a mean over tokens.',
    'val/*': 'A statistic of training, not of validation.',
    eps: 'Episodes a second.',
  },
  'trl-dpo': {
    'rewards/*': "An implicit reward, from log-probs. It is not a reward function's score.",
  },
};
