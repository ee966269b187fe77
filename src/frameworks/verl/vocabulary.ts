import type { Vocabulary } from '../framework';

export const VOCABULARY: Vocabulary = {
  names: {
    reward: ['sampled/score/mean', 'critic/score/mean'],
    'held-out-accuracy': ['val-core/*/acc/mean@#'],
    'held-out-reward': ['val-core/*/reward/mean@#', 'val/test_score/*', 'val/reward'],
    length: ['sampled/response_length/mean', 'response_length/mean'],
    entropy: ['actor/entropy', 'actor/entropy_loss'],
    'clip-fraction': ['actor/pg_clipfrac'],
    'kl-reference': ['actor/kl_loss', 'actor/reward_kl_penalty', 'critic/kl'],
    'kl-old': ['actor/ppo_kl'],
    'gradient-norm': ['actor/grad_norm'],
    loss: ['actor/pg_loss'],
    truncated: ['response_length/clip_ratio'],
    'sampling-rounds': ['num_gen_batches'],
    'value-loss': ['critic/vf_loss'],
    'explained-variance': ['critic/vf_explained_var'],
    'kl-coefficient': ['actor/reward_kl_penalty_coeff'],
    'reward-after-kl': ['critic/rewards/mean'],
    'mismatch-probability': ['training/rollout_probs_diff_mean'],
    'mismatch-kl': ['rollout_corr/kl'],
    'held-out-overlong': ['val-aux/*/overlong/mean@#'],
    'clip-dual': ['actor/pg_clipfrac_lower'],
    'reward-max': ['critic/score/max'],
    'reward-min': ['critic/score/min'],
    'advantage-max': ['critic/advantages/max'],
    'learning-rate': ['actor/lr'],
    'step-time': ['timing_s/step'],
  },
  about: {
    loss: "The policy loss, without the KL and entropy terms, as a mean over the step's updates.",
  },
  cautions: {
    truncated:
      "It counts responses as long as the padded batch. verl's V1 trainer pads to the longest, so a small value need not mean truncation.",
    'sampling-rounds':
      "This is verl's DAPO recipe. It takes reward and length after dropping groups, which can hide a collapse. The recorder adds both as they were before the drop.",
  },
  falseFriends: { 'actor/lr(1e-4)': 'The learning rate, in units of 1e-4.' },
};
