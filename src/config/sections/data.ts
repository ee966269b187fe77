import * as z from 'zod';
import { count, flag, MAX_RESPONSE_LENGTH, path } from './fields';

const TASK_NAMES = ['sums', 'count', 'sort'] as const;

const files = (
  about: string,
): z.ZodDefault<z.ZodNullable<z.ZodType<string | string[], string | string[]>>> =>
  z
    .union([path(), z.array(path()).min(1)])
    .nullable()
    .default(null)
    .describe(about);

export const data = z.strictObject({
  task: z
    .enum(TASK_NAMES)
    .default('sums')
    .describe(
      'The built-in prompts and model. sums adds digits, count counts one digit in a list, and sort sorts digits.',
    ),
  train_batch_size: count(1024)
    .default(16)
    .describe('Groups trained on in a step. In sft, reward-model and dpo: examples or pairs.'),
  gen_batch_size: count(1024)
    .default(24)
    .describe('Prompts sampled in each round of dynamic sampling.'),
  max_response_length: count(MAX_RESPONSE_LENGTH)
    .default(16)
    .describe('The max response length, in tokens. Longer responses are truncated.'),
  val_max_samples: count(1024).default(128).describe('Held-out prompts in an evaluation.'),
  train_files: files(
    "Your own data, in place of the task's: a JSON Lines or Parquet file, a folder of them, or a list.",
  ),
  val_files: files(
    'Held-out data. Null holds out about a fifth of the prompts in data.train_files.',
  ),
  prompt_key: z.string().min(1).default('prompt').describe('The column that contains the prompt.'),
  filter_overlong_prompts: flag(
    false,
    'Skips rows that are too long for the model. Otherwise such a row is an error.',
  ),
  num_synthetic_samples: z
    .int()
    .min(10)
    .max(100_000)
    .default(1000)
    .describe(
      'With no data.train_files: the examples or pairs to make for sft, reward-model and dpo, held-out ones included.',
    ),
});

export const rollout = z.strictObject({
  n: count(64).default(8).describe('Responses sampled for each prompt: the size of a group.'),
  temperature: z
    .number()
    .min(0.01)
    .max(100)
    .default(1)
    .describe(
      'The sampling temperature. The logits are divided by it, in sampling and in the loss.',
    ),
  top_p: z
    .number()
    .gt(0)
    .max(1)
    .default(1)
    .describe(
      "Nucleus sampling: samples from the most likely tokens up to this cumulative probability. Below 1, the sampler's log-probs differ from the policy's, and are recorded.",
    ),
  val_kwargs: z
    .strictObject({
      n: count(64).default(4).describe('Responses sampled for each held-out prompt.'),
    })
    .prefault({})
    .describe('Sampling for held-out evaluation.'),
});
