// A config's `sweep` key: variants of the config, each run with several seeds.
import * as z from 'zod';

export const MAX_SWEEP_RUNS = 200;

export const sweepSchema = z
  .strictObject({
    seeds: z
      .array(z.int().min(0))
      .min(1)
      .default([1, 2, 3])
      .describe('Each variant runs once with each of these seeds.'),
    variants: z
      .array(z.looseObject({ name: z.string().min(1).max(100).describe("The variant's name.") }))
      .default([])
      .describe(
        'Each variant has a name, and settings that override the rest of this file. With no variants, only the seed varies.',
      ),
  })
  .describe(
    'Variants of this config, which Start Sweep and `rollscope sweep` run over several seeds.',
  );

export type Sweep = z.output<typeof sweepSchema>;
