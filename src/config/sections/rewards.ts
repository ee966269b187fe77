import * as z from 'zod';
import { count, flag, MAX_RESPONSE_LENGTH, optionalPath } from './fields';

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- zod infers the config's type from it
const rewardFunction = (aboutPath: string) => ({
  path: optionalPath(aboutPath),
  name: z
    .string()
    .min(1)
    .nullable()
    .default(null)
    .describe("The function in that file. Null uses compute_score, or the file's only function."),
  reward_kwargs: z
    .record(z.string(), z.unknown())
    .default({})
    .describe('Extra keyword arguments for the function.'),
});

export const custom_reward_function = z.strictObject(
  rewardFunction(
    'A TypeScript, JavaScript or Python file with a reward function, in place of the built-in scorer.',
  ),
);

export const reward_model = z.strictObject({
  overlong_buffer: z
    .strictObject({
      enable: z
        .boolean()
        .default(true)
        .describe(
          'Penalises responses that end in the overlong buffer. These responses count as overlong even when the penalty is off.',
        ),
      len: count(MAX_RESPONSE_LENGTH)
        .default(6)
        .describe(
          'The length of the overlong buffer: this many tokens before the max response length.',
        ),
      penalty_factor: z
        .number()
        .min(0)
        .default(1)
        .describe('The penalty at the max response length.'),
    })
    .prefault({})
    .describe('The soft overlong penalty.'),
  num_examine: z
    .int()
    .min(0)
    .default(1)
    .describe("Scored responses printed to the run's log in each step."),
  enable: flag(false, 'Scores with a learned reward model, in place of the built-in scorer.'),
  model: z
    .strictObject({
      path: optionalPath(
        'A reward model: its folder, the run that trained it, or the config of that run. Null is the built-in reward model for the sums task.',
      ),
    })
    .prefault({})
    .describe('The learned reward model.'),
  parts: z
    .array(
      z.strictObject({
        ...rewardFunction('A TypeScript, JavaScript or Python file. Null is the built-in scorer.'),
        weight: z.number().default(1).describe('The weight of this part in the score.'),
      }),
    )
    .max(50)
    .default([])
    .describe(
      'Reward functions whose weighted sum is the score, together with custom_reward_function and the reward model.',
    ),
  timeout: z
    .number()
    .gt(0)
    .max(86_400)
    .default(30)
    .describe('The timeout, in seconds, for one call of your reward function or policy loss.'),
});
