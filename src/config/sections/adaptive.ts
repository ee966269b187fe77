import * as z from 'zod';
import { GROUP_WEIGHTINGS } from '../../rl/adaptive/grpo-sampler';
import { count, flag, optionalPath } from './fields';

const sampler = z.strictObject({
  enable: flag(
    false,
    "Draws each update's responses from a buffer of recent ones, by the size of their advantage.",
  ),
  buffer_size: count(10_000_000)
    .default(10_000)
    .describe('The buffer, in tokens. It always holds the latest step.'),
  max_age: z
    .int()
    .min(0)
    .default(8)
    .describe('How many steps a response may stay in the buffer after its own.'),
  temperature: z
    .number()
    .min(0.05)
    .default(1)
    .describe('Above 1 flattens the priorities, and below 1 sharpens them. Replay uses it too.'),
  use_adaptive_weight: flag(true, 'False draws uniformly. Replay uses it too.'),
  max_weight: z
    .number()
    .min(1)
    .nullable()
    .default(null)
    .describe('Caps the sampling weights, which biases the estimate. Replay uses it too.'),
});

const group = z.strictObject({
  weighting: z
    .enum(GROUP_WEIGHTINGS)
    .default('signed')
    .describe(
      "signed is GRPO's advantage. softmax makes every weight positive, which imitates the better responses.",
    ),
  temperature: z.number().gt(0).default(1).describe('Divides the rewards in that softmax.'),
});

const clipping = z.strictObject({
  enable: flag(
    false,
    'Moves the clip range after each step. It starts at actor.clip_ratio, and both bounds move with it.',
  ),
  adaptation_rate: z.number().min(0).default(0.01).describe('How far the range moves in a step.'),
  min_clip_range: z.number().min(0).default(0.05).describe('The narrowest range.'),
  max_clip_range: z.number().min(0).default(0.5).describe('The widest range.'),
  target_kl: z
    .number()
    .min(0)
    .default(0.02)
    .describe('The range narrows when the KL to the old policy is above this.'),
  target_clip_fraction: z
    .number()
    .min(0)
    .max(1)
    .default(0.01)
    .describe('Otherwise, it widens when the clip fraction is above this.'),
});

const shift = z.strictObject({
  window_size: z
    .int()
    .min(10)
    .max(100_000)
    .default(1000)
    .describe('The responses that the latest are compared with.'),
  shift_threshold: z
    .number()
    .min(0)
    .default(0.1)
    .describe(
      'The smallest shift that counts, in standard deviations. It must also be significant.',
    ),
});

export const adaptive = z.strictObject({
  sampler: sampler.prefault({}).describe('Prioritised sampling of recent rollouts.'),
  group: group.prefault({}).describe("How the grpo estimator weighs a group's responses."),
  clipping: clipping.prefault({}).describe('A clip range that adapts.'),
  shift: shift.prefault({}).describe('The monitor of shifts in rewards and values.'),
});

export const replay = z.strictObject({
  enable: flag(false, "Trains on a logged run's rollouts, against the log-probs that it recorded."),
  path: optionalPath(
    "The logged run's folder, or the config that it was started from. Null is the example run.",
  ),
  ratio: z
    .number()
    .gt(0)
    .max(1)
    .default(0.5)
    .describe(
      "The share of each update's responses that come from the log. At 1, nothing new is sampled.",
    ),
  buffer_size: count(10_000_000)
    .default(1_000_000)
    .describe("The tokens to take from the log's latest steps."),
});
