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
      '0 trains every weight. Null takes 16 for a model of over 10 million parameters, and else 0.',
    ),
  alpha: count(100_000)
    .nullable()
    .default(null)
    .describe("The adapter's output is multiplied by alpha / rank. Null takes twice the rank."),
  target_modules: z
    .array(z.string().min(1))
    .min(1)
    .nullable()
    .default(null)
    .describe(
      'The linear layers that get an adapter, by the ends of their names, such as q_proj. Null is all but the output head.',
    ),
});
