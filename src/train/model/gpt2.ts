// GPT-2 as `transformers` computes it, with ReLU and an output head of its own.

import * as tf from '@tensorflow/tfjs-core';
import * as z from 'zod';
import { attention, layerNorm, linear, relu, takeRows } from './ops';
import type { Shapes } from './parameters';

const size = z.int().min(1);

/** The part of config.json that is read. */
export const gpt2ConfigSchema = z.looseObject({
  model_type: z.literal('gpt2'),
  activation_function: z.literal('relu'),
  tie_word_embeddings: z.literal(false),
  vocab_size: size,
  n_positions: size,
  n_embd: size,
  n_layer: size,
  n_head: size,
  layer_norm_epsilon: z.number(),
  eos_token_id: z.int(),
});

export type Gpt2Config = z.output<typeof gpt2ConfigSchema>;
export type Weights = Readonly<Record<string, tf.Tensor>>;

/** What reads the last hidden state: the next token's logits, PPO's value, or a reward model's score. */
export const HEADS = {
  language: 'lm_head.weight',
  value: 'v_head.weight',
  score: 'score.weight',
} as const;
export type Head = keyof typeof HEADS;

export function gpt2Shapes(
  { vocab_size, n_positions, n_embd: d, n_layer }: Gpt2Config,
  heads: readonly Head[],
): Shapes {
  const shapes = new Map([
    ['transformer.wte.weight', [vocab_size, d]],
    ['transformer.wpe.weight', [n_positions, d]],
  ]);
  const add = (name: string, ...shape: number[]): void => {
    shapes
      .set(`transformer.${name}.weight`, shape)
      .set(`transformer.${name}.bias`, shape.slice(-1));
  };
  for (let i = 0; i < n_layer; i++) {
    add(`h.${i}.ln_1`, d);
    add(`h.${i}.attn.c_attn`, d, 3 * d);
    add(`h.${i}.attn.c_proj`, d, d);
    add(`h.${i}.ln_2`, d);
    add(`h.${i}.mlp.c_fc`, d, 4 * d);
    add(`h.${i}.mlp.c_proj`, 4 * d, d);
  }
  add('ln_f', d);
  for (const head of heads) shapes.set(HEADS[head], [head === 'language' ? vocab_size : 1, d]);
  return shapes;
}

/** Each layer's keys and values, [rows, heads, positions so far, head size]. */
export type KvCache = readonly (readonly [keys: tf.Tensor, values: tf.Tensor])[];

/** `rows` sequences of `length` new tokens each. */
export interface ForwardInput {
  readonly rows: number;
  readonly length: number;
  /** [rows · length] */
  readonly ids: Int32Array;
  readonly positions: Int32Array;
  /** Broadcasts to [rows · heads, length, cached + length]. 0 where a token may look. */
  readonly mask: tf.Tensor;
  /** The tokens, as indexes into `ids`, whose last hidden state is wanted. */
  readonly outputs: Int32Array;
  readonly cache?: KvCache | undefined;
}

/** Where a token may not look. Not −Infinity, so that a row of padding still has a softmax. */
export const HIDDEN = -1e9;

/** `hidden` is [outputs, width], for a head to project. */
export function gpt2Forward(
  config: Gpt2Config,
  weights: Weights,
  { rows, length, ids, positions, mask, outputs, cache }: ForwardInput,
): { hidden: tf.Tensor; cache: KvCache } {
  const { n_embd: width, n_head: heads } = config;
  const headSize = width / heads;
  const pair = (name: string): [tf.Tensor, tf.Tensor] => [
    weights[`transformer.${name}.weight`],
    weights[`transformer.${name}.bias`],
  ];
  const dense = (name: string, x: tf.Tensor): tf.Tensor => linear(x, ...pair(name));
  const norm = (name: string, x: tf.Tensor): tf.Tensor =>
    layerNorm(x, ...pair(name), config.layer_norm_epsilon);
  const byHead = (x: tf.Tensor): tf.Tensor => tf.reshape(x, [rows * heads, -1, headSize]);
  const regroup = (x: tf.Tensor, first: number, second: number): tf.Tensor =>
    tf.transpose(tf.reshape(x, [rows, first, second, headSize]), [0, 2, 1, 3]);

  let x = tf.add(
    takeRows(weights['transformer.wte.weight'], ids),
    takeRows(weights['transformer.wpe.weight'], positions),
  );
  const nextCache: [tf.Tensor, tf.Tensor][] = [];
  for (let i = 0; i < config.n_layer; i++) {
    const qkv = dense(`h.${i}.attn.c_attn`, norm(`h.${i}.ln_1`, x));
    const [q, ...fresh] = tf.split(regroup(qkv, length, 3 * heads), 3, 1);
    const [k, v] = fresh.map((t, j) => (cache ? tf.concat([cache[i][j], t], 2) : t));
    nextCache.push([k, v]);
    const attended = attention(byHead(q), byHead(k), byHead(v), mask);
    const merged = tf.reshape(regroup(attended, heads, length), [rows * length, width]);
    x = tf.add(x, dense(`h.${i}.attn.c_proj`, merged));

    // After the last attention, no token affects another, so only the wanted ones go on.
    if (i === config.n_layer - 1) x = takeRows(x, outputs);
    const hidden = relu(dense(`h.${i}.mlp.c_fc`, norm(`h.${i}.ln_2`, x)));
    x = tf.add(x, dense(`h.${i}.mlp.c_proj`, hidden));
  }
  return { hidden: norm('ln_f', x), cache: nextCache };
}
