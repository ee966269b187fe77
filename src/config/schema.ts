// The one definition of a run's settings: their types, their checks and the editor's hover text.
// Keys are spelled as in verl where verl has the setting. The defaults are the `dapo` preset's.

import * as z from 'zod';
import { LOSS_AGG_MODES } from '../rl/aggregation';

export const PRESET_NAMES = ['dapo'] as const;
export const TASK_NAMES = ['sums'] as const;
export const BACKENDS = ['auto', 'native', 'wasm'] as const;

/** The built-in model's 64 positions, less its longest prompt. */
export const MAX_RESPONSE_LENGTH = 56;

const count = (max: number): z.ZodInt => z.int().min(1).max(max);

const data = z.strictObject({
  task: z
    .enum(TASK_NAMES)
    .default('sums')
    .describe('Where prompts come from. sums: add three or four digits.'),
  train_batch_size: count(1024).default(16).describe('Groups trained on in a step.'),
  gen_batch_size: count(1024)
    .default(24)
    .describe('Prompts sampled in each round of dynamic sampling.'),
  max_response_length: count(MAX_RESPONSE_LENGTH)
    .default(16)
    .describe('The length cap, in tokens. A response is cut here.'),
  val_max_samples: count(1024).default(128).describe('Held-out prompts in an evaluation.'),
});

const rollout = z.strictObject({
  n: count(64).default(8).describe('Responses sampled for each prompt: the size of a group.'),
  temperature: z
    .number()
    .min(0.01)
    .max(100)
    .default(1)
    .describe('Divides the logits, in sampling and in the loss.'),
  top_p: z
    .number()
    .gt(0)
    .max(1)
    .default(1)
    .describe(
      "Samples from the likeliest tokens up to this mass. Below 1, the sampler's log-probs differ from the policy's, and are recorded.",
    ),
  val_kwargs: z
    .strictObject({
      n: count(64).default(4).describe('Responses sampled for each held-out prompt.'),
    })
    .prefault({})
    .describe('Sampling for held-out evaluation.'),
});

const actor = z.strictObject({
  optim: z
    .strictObject({
      lr: z.number().min(0).default(1e-4).describe("AdamW's learning rate."),
      weight_decay: z.number().min(0).default(0).describe("AdamW's weight decay."),
    })
    .prefault({})
    .describe('The optimiser.'),
  grad_clip: z.number().gt(0).default(1).describe("The most that the gradient's norm may be."),
  ppo_mini_batch_size: count(1024)
    .default(4)
    .describe('Groups in one update. With one update a step, nothing is ever clipped.'),
  ppo_epochs: count(100).default(2).describe("Passes over a step's rollouts."),
  clip_ratio: z
    .number()
    .min(0)
    .default(0.2)
    .describe('Stands in for clip_ratio_low and clip_ratio_high where they are null.'),
  clip_ratio_low: z
    .number()
    .min(0)
    .nullable()
    .default(null)
    .describe("The ratio's lower bound is 1 − this. Null takes clip_ratio."),
  clip_ratio_high: z
    .number()
    .min(0)
    .nullable()
    .default(0.28)
    .describe("The ratio's upper bound is 1 + this (Clip-Higher). Null takes clip_ratio."),
  clip_ratio_c: z
    .number()
    .gt(1)
    .default(10)
    .describe('The dual clip: with a negative advantage, a ratio above this gives no gradient.'),
  tis_imp_ratio_cap: z
    .number()
    .default(-1)
    .describe(
      'Caps the importance weight between the policy and the sampler, which differ when rollout.top_p is below 1. 0 or less turns the weight off.',
    ),
  loss_agg_mode: z
    .enum(LOSS_AGG_MODES)
    .default('token-mean')
    .describe("How tokens' losses are combined. token-mean is DAPO's token-level loss."),
  entropy_coeff: z.number().default(0).describe('The weight of the entropy bonus.'),
});

const algorithm = z.strictObject({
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
});

const reward_model = z.strictObject({
  overlong_buffer: z
    .strictObject({
      enable: z
        .boolean()
        .default(true)
        .describe('Penalises responses that end in the zone. They count as overlong either way.'),
      len: count(MAX_RESPONSE_LENGTH)
        .default(6)
        .describe('The penalty zone: this many tokens before the length cap.'),
      penalty_factor: z.number().min(0).default(1).describe('The penalty at the cap.'),
    })
    .prefault({})
    .describe('The soft overlong penalty.'),
  num_examine: z
    .int()
    .min(0)
    .default(1)
    .describe("Scored responses printed to the run's log in each step."),
});

const trainer = z.strictObject({
  total_training_steps: count(10_000_000).default(60).describe('Steps to train for.'),
  test_freq: count(10_000_000)
    .default(5)
    .describe('Steps between held-out evaluations. Step 0 and the last step always have one.'),
  save_freq: count(10_000_000)
    .default(10)
    .describe('Steps between checkpoints. One is also saved on stopping and at the end.'),
  backend: z
    .enum(BACKENDS)
    .default('auto')
    .describe('The engine. auto takes the native one where it is set up, and else WebAssembly.'),
});

export const runConfigSchema = z.strictObject({
  preset: z
    .enum(PRESET_NAMES)
    .default('dapo')
    .describe('The algorithm and its settings. The other keys override parts of it.'),
  name: z.string().min(1).max(200).optional().describe("The run's name in the Runs tree."),
  seed: z.int().min(0).default(1).describe('Fixes the prompts and every draw.'),
  data: data.prefault({}).describe('Prompts and batch sizes.'),
  rollout: rollout.prefault({}).describe('Sampling.'),
  actor: actor.prefault({}).describe('The loss and the updates.'),
  algorithm: algorithm.prefault({}).describe('Advantages and filtering.'),
  reward_model: reward_model.prefault({}).describe('Rewards.'),
  trainer: trainer.prefault({}).describe('Length, evaluation, checkpoints and engine.'),
});

export type RunConfig = z.output<typeof runConfigSchema>;
export type PartialConfig = z.input<typeof runConfigSchema>;
export type Backend = RunConfig['trainer']['backend'];
