// A model in memory, and the ways to make one from a stored one.

import * as tf from '@tensorflow/tfjs-core';
import type { JsonObject } from '../../platform/json';
import type { Random } from '../../rl/random';
import { floats } from '../engine/kernels';
import type { Architecture } from './architecture';
import { initialiseLora, loraShapes, type Base, type Lora } from './lora';
import { passTokensFor } from './memory';
import { Parameters } from './parameters';
import { HEADS, headShapes, modelShapes, type Head } from './tensor-names';
import type { Tokenizer } from './tokenizer';
import type { WeightFiles } from './weight-files';

/** All of a model but its weights. */
export interface ModelFacts {
  /** config.json and generation_config.json, to be written again. */
  readonly config: JsonObject;
  readonly generation?: JsonObject | undefined;
  readonly architecture: Architecture;
  readonly tokenizer: Tokenizer;
  /** Any of them ends a response. The first is the one that is put after a demonstration. */
  readonly endIds: readonly number[];
  readonly heads: readonly Head[];
  readonly lora?: Lora | undefined;
  /** Where the weights under a LoRA adapter are. */
  readonly base: Base;
}

export interface StoredModel extends ModelFacts {
  readonly weights: WeightFiles;
  readonly adapter?: WeightFiles | undefined;
}

export interface Model extends ModelFacts {
  /** They stay in the engine until the process ends. */
  readonly frozen: ReadonlyMap<string, tf.Tensor>;
  /** Plain data: the engine holds a copy only while it computes. */
  readonly parameters: Parameters;
  /** The most tokens in one pass, padding included. */
  readonly passTokens: number;
}

/** Value and score heads are never frozen under an adapter. */
const scalarHeads = (heads: readonly Head[]): Head[] => heads.filter((head) => head !== 'language');
const NEW_HEADS = [HEADS.value, HEADS.score];

function adapterParameters(
  { architecture }: ModelFacts,
  lora: Lora,
  heads: readonly Head[],
): Parameters {
  return new Parameters(
    new Map([...loraShapes(architecture, lora), ...headShapes(architecture, scalarHeads(heads))]),
  );
}

/** One that is never trained, with just `head`. */
export function frozenModel(
  stored: StoredModel,
  head: Head,
  passTokens = passTokensFor(stored.architecture),
): Model {
  const { architecture, weights, adapter, lora } = stored;
  const shapes = modelShapes(architecture, adapter && head !== 'language' ? [] : [head]);
  const frozen = new Map(
    Array.from(shapes, ([name, shape]) => [
      name,
      tf.keep(floats(weights.read(name, shape), [...shape])),
    ]),
  );
  const parameters =
    adapter && lora
      ? adapterParameters(stored, lora, [head]).read(adapter)
      : new Parameters(new Map());
  return { ...stored, heads: [head], frozen, parameters, passTokens };
}

/** One whose every weight is trained. A value or score head starts at 0. */
export function fullModel(stored: StoredModel, heads: readonly Head[]): Model {
  const parameters = new Parameters(modelShapes(stored.architecture, heads)).read(
    stored.weights,
    NEW_HEADS,
  );
  return {
    ...stored,
    heads,
    frozen: new Map(),
    parameters,
    passTokens: passTokensFor(stored.architecture),
  };
}

/** One that shares the weights of `reference`, and trains a copy of its adapter, or a new one. */
export function loraModel(
  reference: Model,
  heads: readonly Head[],
  lora: Lora,
  random: Random,
): Model {
  const parameters = adapterParameters(reference, lora, heads);
  if (reference.lora) parameters.flat.set(reference.parameters.flat);
  else initialiseLora(parameters, random);
  return { ...reference, heads, lora, parameters };
}
