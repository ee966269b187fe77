import * as z from 'zod';
import { GROUP_WEIGHTINGS } from '../../rl/adaptive/grpo-sampler';
import { count, flag, optionalPath } from './fields';

const sampler = z.strictObject({
  enable: flag(
    false,
    "Samples each update's responses from a buffer of recent responses, prioritised by the magnitude of their advantage.",
  ),
  buffer_size: count(10_000_000)
    .default(10_000)
    .describe('The buffer size, in tokens. The buffer always contains the latest step.'),
  max_age: z
    .int()
    .min(0)
    .default(8)
    .describe('How many steps a response may stay in the buffer after the step that sampled it.'),
  temperature: z
    .number()
    .min(0.05)
    .default(1)
    .describe(
      'The priority temperature. Above 1 flattens the priorities, and below 1 sharpens them. Replay uses this setting too.',
    ),
  use_adaptive_weight: flag(true, 'False samples uniformly. Replay uses this setting too.'),
  max_weight: z
    .number()
    .min(1)
    .nullable()
    .default(null)
    .describe(
      'Caps the sampling weights, which biases the estimate. Replay uses this setting too.',
    ),
});

const group = z.strictObject({
  weighting: z
    .enum(GROUP_WEIGHTINGS)
    .default('signed')
    .describe(
      "signed is GRPO's advantage. softmax makes every weight positive, which imitates the better responses.",
    ),
  temperature: z
    .number()
    .gt(0)
    .default(1)
    .describe('The softmax temperature: rewards are divided by this value.'),
});

const clipping = z.strictObject({
  enable: flag(
    false,
    'Moves the clip range after each step. The range starts at actor.clip_ratio, and both bounds move with it.',
  ),
  adaptation_rate: z
    .number()
    .min(0)
    .default(0.01)
    .describe('How much the clip range changes in one step.'),
  min_clip_range: z.number().min(0).default(0.05).describe('The minimum clip range.'),
  max_clip_range: z.number().min(0).default(0.5).describe('The maximum clip range.'),
  target_kl: z
    .number()
    .min(0)
    .default(0.02)
    .describe(
      'The target KL. The clip range narrows when the KL to the old policy is above this value.',
    ),
  target_clip_fraction: z
    .number()
    .min(0)
    .max(1)
    .default(0.01)
    .describe(
      'The target clip fraction. If the KL is not above its target, the clip range widens when the clip fraction is above this value.',
    ),
});

const shift = z.strictObject({
  window_size: z
    .int()
    .min(10)
    .max(100_000)
    .default(1000)
    .describe('The number of earlier responses that the latest responses are compared with.'),
  shift_threshold: z
    .number()
    .min(0)
    .default(0.1)
    .describe(
      'The smallest shift that counts, in standard deviations. The shift must also be statistically significant.',
    ),
});

export const adaptive = z.strictObject({
  sampler: sampler.prefault({}).describe('Prioritised sampling of recent rollouts.'),
  group: group.prefault({}).describe("How the grpo estimator weighs a group's responses."),
  clipping: clipping.prefault({}).describe('Adaptive clip range.'),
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
      "The share of each update's responses that come from the log. At 1, no new responses are sampled.",
    ),
  buffer_size: count(10_000_000)
    .default(1_000_000)
    .describe("The number of tokens to load from the log's latest steps."),
});
