import * as z from 'zod';
import { count } from './fields';

export const lora = z.strictObject({
  rank: z
    .int()
    .min(0)
    .max(1024)
    .nullable()
    .default(null)
    .describe(
      'The LoRA rank. 0 trains all weights. Null uses 16 for a model with over 10 million parameters, and 0 otherwise.',
    ),
  alpha: count(100_000)
    .nullable()
    .default(null)
    .describe("The adapter's output is multiplied by alpha / rank. Null uses twice the rank."),
  target_modules: z
    .array(z.string().min(1))
    .min(1)
    .nullable()
    .default(null)
    .describe(
      'The linear layers that get an adapter, by name suffix, such as q_proj. Null means all linear layers except the output head.',
    ),
});
