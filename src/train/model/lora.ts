// LoRA (Hu et al., 2021, arXiv:2106.09685), stored as PEFT stores it.

import * as z from 'zod';
import { fileError } from '../../platform/errors';
import { readJsonObject, type JsonObject } from '../../platform/json';
import type { Random } from '../../rl/random';
import type { Architecture } from './architecture';
import type { Parameters, Shapes } from './parameters';
import { linearsOf, tensorNames, type Linear } from './tensor-names';

export const ADAPTER_CONFIG = 'adapter_config.json';
export const ADAPTER_WEIGHTS = 'adapter_model.safetensors';
/** Before each tensor's name in that file. */
export const ADAPTER_PREFIX = 'base_model.model.';

export interface Lora {
  readonly rank: number;
  readonly alpha: number;
  /** Ends of the linear layers' names. */
  readonly targets: readonly string[];
}

/** A is [rank, in], and B is [out, rank]. */
export const loraNames = (linear: string): [a: string, b: string] => [
  `${linear}.lora_A.weight`,
  `${linear}.lora_B.weight`,
];

export const allLinears = (architecture: Architecture): Linear[] =>
  tensorNames(architecture).blocks.flatMap(linearsOf);

export const isTarget = ({ name }: Linear, target: string): boolean =>
  `.${name}`.endsWith(`.${target}`);

export function loraShapes(architecture: Architecture, { rank, targets }: Lora): Shapes {
  return new Map(
    allLinears(architecture)
      .filter((linear) => targets.some((target) => isTarget(linear, target)))
      .flatMap(({ name, inputs, outputs }) => {
        const [a, b] = loraNames(name);
        return [
          [a, [rank, inputs]],
          [b, [outputs, rank]],
        ] as const;
      }),
  );
}

/** As in PEFT: A is uniform within 1/√in, and B is 0, so that training starts from the base model. */
export function initialiseLora({ parts }: Parameters, random: Random): void {
  for (const { name, shape, data } of parts)
    if (name.endsWith('.lora_A.weight'))
      data.set(data.map(() => (2 * random() - 1) / Math.sqrt(shape[1])));
}

/** The model that an adapter goes on: a folder, or a Hugging Face id. */
export interface Base {
  readonly name: string;
  readonly revision?: string | undefined;
}

export function adapterConfig(
  { family }: Architecture,
  lora: Lora,
  base: Base,
  scores: boolean,
): JsonObject {
  return {
    peft_type: 'LORA',
    task_type: scores ? 'SEQ_CLS' : 'CAUSAL_LM',
    base_model_name_or_path: base.name,
    revision: base.revision ?? null,
    r: lora.rank,
    lora_alpha: lora.alpha,
    target_modules: lora.targets,
    fan_in_fan_out: family === 'gpt2',
    modules_to_save: scores ? ['score'] : null,
    lora_dropout: 0,
    bias: 'none',
    inference_mode: true,
  };
}

const off = z.literal(false).nullish();
const empty = z.strictObject({}).nullish();
const adapterSchema = z.object({
  peft_type: z.literal('LORA'),
  base_model_name_or_path: z.string().min(1),
  revision: z.string().nullish(),
  r: z.int().min(1),
  lora_alpha: z.number(),
  target_modules: z.array(z.string()),
  bias: z.literal('none').optional(),
  use_dora: off,
  use_rslora: off,
  rank_pattern: empty,
  alpha_pattern: empty,
});

export function readAdapterConfig(path: string): { lora: Lora; base: Base } {
  const parsed = adapterSchema.safeParse(readJsonObject(path));
  if (!parsed.success) {
    const key = parsed.error.issues[0].path.join('.');
    throw fileError(
      path,
      `${key} is missing or not supported. Only plain LoRA can be trained on. Merge it into its base first`,
    );
  }
  const { r: rank, lora_alpha: alpha, target_modules: targets, ...rest } = parsed.data;
  return {
    lora: { rank, alpha, targets },
    base: { name: rest.base_model_name_or_path, revision: rest.revision ?? undefined },
  };
}
