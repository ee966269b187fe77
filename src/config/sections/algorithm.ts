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
    .describe('The discount for each token, in gae, reinforce and reinforce_plus_plus.'),
  lam: z
    .number()
    .min(0)
    .max(1)
    .default(1)
    .describe("GAE's lambda. Lower trusts the value head more."),
  norm_adv_by_std_in_grpo: z
    .boolean()
    .default(true)
    .describe("Divides advantages by their group's standard deviation."),
  filter_groups: z
    .strictObject({
      enable: z
        .boolean()
        .default(true)
        .describe('Drops groups that are all right or all wrong, and samples more.'),
      max_num_gen_batches: count(100)
        .default(4)
        .describe('The most sampling rounds in a step. After them, it trains on what it has.'),
    })
    .prefault({})
    .describe('Dynamic sampling.'),
  overlong_filtering: z
    .boolean()
    .default(false)
    .describe('Leaves responses that were cut at the cap out of the loss.'),
  shuffle_advantages: z
    .boolean()
    .default(false)
    .describe("A control: deals a step's advantages to its rollouts at random."),
  use_kl_in_reward: flag(
    false,
    "Subtracts the KL to the reference model from each token's reward.",
  ),
  kl_penalty: z.enum(KL_KINDS).default('kl').describe("That KL's estimator."),
  kl_ctrl: z
    .strictObject({
      type: z
        .enum(['fixed', 'adaptive'])
        .default('fixed')
        .describe('adaptive moves the coefficient to bring the KL to its target.'),
      kl_coef: z.number().min(0).default(0.001).describe('The coefficient, or its first value.'),
      target_kl: z.number().gt(0).default(0.1).describe('The target, in nats for each token.'),
      horizon: z
        .number()
        .gt(0)
        .default(10_000)
        .describe('The coefficient changes by about a fifth at most over this many rollouts.'),
    })
    .prefault({})
    .describe('The coefficient of the KL in the reward.'),
});
