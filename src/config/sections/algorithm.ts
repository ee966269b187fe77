import * as z from 'zod';
import { KL_KINDS } from '../../rl/kl';
import { count, flag } from './fields';

export const algorithm = z.strictObject({
  adv_estimator: z
    .enum([
      'grpo',
      'rloo',
      'reinforce',
      'reinforce_plus_plus',
      'reinforce_plus_plus_baseline',
      'gae',
    ])
    .default('grpo')
    .describe('How rewards become advantages. gae adds a value head.'),
  gamma: z
    .number()
    .min(0)
    .max(1)
    .default(1)
    .describe('The per-token discount factor, in gae, reinforce and reinforce_plus_plus.'),
  lam: z
    .number()
    .min(0)
    .max(1)
    .default(1)
    .describe("GAE's lambda. A lower value relies more on the value head."),
  norm_adv_by_std_in_grpo: z
    .boolean()
    .default(true)
    .describe("Divides advantages by their group's standard deviation."),
  filter_groups: z
    .strictObject({
      enable: z
        .boolean()
        .default(true)
        .describe(
          'Drops groups in which every response is correct or every response is wrong, and samples more prompts.',
        ),
      max_num_gen_batches: count(100)
        .default(4)
        .describe(
          'The maximum number of sampling rounds in a step. After the last round, the step trains on the groups collected so far.',
        ),
    })
    .prefault({})
    .describe('Dynamic sampling.'),
  overlong_filtering: z
    .boolean()
    .default(false)
    .describe('Overlong filtering: masks truncated responses out of the loss.'),
  shuffle_advantages: z
    .boolean()
    .default(false)
    .describe("A control experiment: shuffles a step's advantages across its rollouts."),
  use_kl_in_reward: flag(
    false,
    "Subtracts the KL to the reference model from each token's reward.",
  ),
  kl_penalty: z.enum(KL_KINDS).default('kl').describe('The estimator for the KL in the reward.'),
  kl_ctrl: z
    .strictObject({
      type: z
        .enum(['fixed', 'adaptive'])
        .default('fixed')
        .describe('adaptive moves the coefficient to bring the KL to its target.'),
      kl_coef: z
        .number()
        .min(0)
        .default(0.001)
        .describe('The KL coefficient, or its initial value if it is adaptive.'),
      target_kl: z.number().gt(0).default(0.1).describe('The target KL, in nats per token.'),
      horizon: z
        .number()
        .gt(0)
        .default(10_000)
        .describe('The coefficient changes by about a fifth at most over this many rollouts.'),
    })
    .prefault({})
    .describe('The coefficient of the KL in the reward.'),
});
