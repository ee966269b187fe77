import * as tf from '@tensorflow/tfjs-core';
import { join } from 'node:path';
import { writeAtomically, writeJson } from '../../runs/io/atomic';
import { atPath, fileError } from '../../runs/io/errors';
import { readJsonObject } from '../../runs/io/json';
import { SafetensorsFile } from '../../runs/io/safetensors';
import {
  gpt2ConfigSchema,
  gpt2Shapes,
  HEADS,
  type Gpt2Config,
  type Head,
  type Weights,
} from './gpt2';
import { Parameters } from './parameters';
import { byteAlphabet, Tokenizer } from './tokenizer';

/** Plain data: the engine holds a copy of the weights only while it computes. */
export interface Model {
  readonly config: Gpt2Config;
  readonly parameters: Parameters;
  readonly tokenizer: Tokenizer;
}

function headsAmong(tensors: { has(name: string): boolean }): Head[] {
  return (Object.keys(HEADS) as Head[]).filter((head) => tensors.has(HEADS[head]));
}

export const hasHead = ({ parameters }: Model, head: Head): boolean =>
  headsAmong(parameters.shapes).includes(head);

/** A copy with just these heads. One that is new starts at 0. */
export function withHeads(model: Model, ...heads: Head[]): Model {
  const parameters = new Parameters(gpt2Shapes(model.config, heads));
  for (const { name, data } of parameters.parts) {
    data.set(model.parameters.parts.find((part) => part.name === name)?.data ?? []);
  }
  return heads.includes('score')
    ? asClassifier({ ...model, parameters })
    : { ...model, parameters };
}

/**
 * `transformers` reads the score at the last token that is not padding. That must be the end token,
 * so the padding becomes the NUL byte.
 */
function asClassifier({ config, parameters, tokenizer }: Model): Model {
  const [pad_token_id] = tokenizer.encode('\0');
  return {
    parameters,
    config: {
      ...config,
      architectures: ['GPT2ForSequenceClassification'],
      id2label: { 0: 'score' },
      label2id: { score: 0 },
      pad_token_id,
    },
    tokenizer: new Tokenizer(tokenizer.definition, {
      ...tokenizer.settings,
      pad_token: byteAlphabet()[0],
    }),
  };
}

/** Reads a Hugging Face model folder. */
export function readModel(folder: string): Model {
  const configPath = join(folder, 'config.json');
  const parsed = gpt2ConfigSchema.safeParse(readJsonObject(configPath));
  if (!parsed.success) {
    const [{ path, message }] = parsed.error.issues;
    throw fileError(
      configPath,
      `${path.join('.')}: ${message}. Only the built-in models and their checkpoints can be trained`,
    );
  }
  const weightsPath = join(folder, 'model.safetensors');
  const heads = headsAmong(new SafetensorsFile(weightsPath));
  const tokenizerPath = join(folder, 'tokenizer.json');
  const settings = readJsonObject(join(folder, 'tokenizer_config.json'));
  return {
    config: parsed.data,
    parameters: Parameters.read(weightsPath, gpt2Shapes(parsed.data, heads)),
    tokenizer: atPath(tokenizerPath, () => new Tokenizer(readJsonObject(tokenizerPath), settings)),
  };
}

export function writeModel(folder: string, { config, parameters, tokenizer }: Model): void {
  writeJson(join(folder, 'config.json'), config);
  writeJson(join(folder, 'tokenizer.json'), tokenizer.definition);
  writeJson(join(folder, 'tokenizer_config.json'), tokenizer.settings);
  writeAtomically(join(folder, 'model.safetensors'), parameters.encode());
}

/** Lends `work` the weights as tensors, and frees them and all that it made. */
export function withWeights<T>(model: Model, work: (weights: Weights) => T): T {
  tf.engine().startScope();
  try {
    const { parts } = model.parameters;
    return work(Object.fromEntries(parts.map((p) => [p.name, tf.tensor(p.data.slice(), p.shape)])));
  } finally {
    tf.engine().endScope();
  }
}
