import * as tf from '@tensorflow/tfjs-core';
import { drawToken, type Random } from '../../rl/random';
import { softmax } from '../../rl/softmax';
import { InputError } from '../../runs/io/errors';
import { gpt2Forward, HEADS, HIDDEN, type KvCache, type Weights } from './gpt2';
import { withWeights, type Model } from './model';
import { project } from './ops';

export interface SamplingSettings {
  /** Responses for each prompt. */
  readonly n: number;
  readonly maxLength: number;
  readonly temperature: number;
  readonly topP: number;
}

/** Each array is [tokens], the end token included. */
export interface Sample {
  readonly ids: number[];
  /** Under the policy, at the temperature. */
  readonly logProbs: number[];
  /** Under the distribution that was drawn from, which top-p narrows. */
  readonly samplerLogProbs: number[];
  readonly entropies: number[];
}

export const DIVERGED =
  "Training diverged: the model's outputs are no longer finite. Lower actor.optim.lr.";

/** Bounds the key-value cache. */
const MAX_ROWS = 256;

/** A sequence being decoded. */
interface Row {
  readonly sample: Sample;
  /** Prompts are padded on the left, to one length. */
  readonly padding: number;
  /** Its row in the last pass's logits and cache. */
  source: number;
}

interface Pass {
  readonly logits: Float32Array;
  readonly cache: KvCache;
}

/** Runs `length` new tokens a row, after `cached` earlier ones, and keeps the last logits. */
function runPass(
  model: Model,
  weights: Weights,
  input: { tokens: number[][]; paddings: number[]; cached: number; cache?: KvCache },
): Pass {
  const { tokens, paddings, cached, cache } = input;
  const [rows, length, heads] = [tokens.length, tokens[0].length, model.config.n_head];
  const keys = cached + length;
  const mask = new Float32Array(rows * heads * length * keys).fill(HIDDEN);
  const positions = new Int32Array(rows * length);
  paddings.forEach((padding, row) => {
    for (let t = 0; t < length; t++) {
      positions[row * length + t] = Math.max(cached + t - padding, 0);
      for (let head = 0; head < heads; head++) {
        const start = ((row * heads + head) * length + t) * keys;
        mask.fill(0, start + padding, start + cached + t + 1);
      }
    }
  });
  const [logits, ...layers] = tf.tidy(() => {
    const result = gpt2Forward(model.config, weights, {
      rows,
      length,
      ids: Int32Array.from(tokens.flat()),
      positions,
      mask: tf.tensor(mask, [rows * heads, length, keys]),
      outputs: Int32Array.from(tokens, (_, row) => (row + 1) * length - 1),
      cache,
    });
    return [project(result.hidden, weights[HEADS.language]), ...result.cache.flat()];
  });
  const values = logits.dataSync<'float32'>();
  logits.dispose();
  return {
    logits: values,
    cache: Array.from({ length: layers.length / 2 }, (_, i) => [layers[2 * i], layers[2 * i + 1]]),
  };
}

function extend(
  { sample }: Row,
  logits: Float32Array,
  settings: SamplingSettings,
  random: Random,
): void {
  const { probs, logProbs, entropy } = softmax(logits, settings.temperature);
  if (Number.isNaN(entropy)) throw new InputError(DIVERGED);
  const { token, mass } = drawToken(probs, settings.topP, random);
  sample.ids.push(token);
  sample.logProbs.push(logProbs[token]);
  sample.samplerLogProbs.push(logProbs[token] - Math.log(mass));
  sample.entropies.push(entropy);
}

/** One prefill for each prompt, then a token at a time, with finished rows dropped. */
function sampleChunk(
  model: Model,
  weights: Weights,
  prompts: readonly number[][],
  settings: SamplingSettings,
  random: Random,
): Sample[] {
  const { vocab_size: vocabulary, eos_token_id: eos } = model.config;
  const width = Math.max(...prompts.map((prompt) => prompt.length));
  const paddings = prompts.map((prompt) => width - prompt.length);
  const tokens = prompts.map((prompt, i) => [
    ...new Array<number>(paddings[i]).fill(eos),
    ...prompt,
  ]);
  let pass = runPass(model, weights, { tokens, paddings, cached: 0 });

  const all = paddings.flatMap((padding, source) =>
    Array.from({ length: settings.n }, (): Row => {
      return {
        sample: { ids: [], logProbs: [], samplerLogProbs: [], entropies: [] },
        padding,
        source,
      };
    }),
  );
  let active = all;
  for (let length = 1; ; length++) {
    for (const row of active) {
      const start = row.source * vocabulary;
      extend(row, pass.logits.subarray(start, start + vocabulary), settings, random);
    }
    active = active.filter(({ sample }) => sample.ids.at(-1) !== eos);
    if (active.length === 0 || length === settings.maxLength) break;

    const sources = tf.tensor1d(
      active.map((row) => row.source),
      'int32',
    );
    const cache: KvCache = pass.cache.map(([k, v]) => [
      tf.gather(k, sources),
      tf.gather(v, sources),
    ]);
    tf.dispose([sources, ...pass.cache.flat()]);
    active.forEach((row, i) => (row.source = i));
    pass = runPass(model, weights, {
      tokens: active.map(({ sample }) => sample.ids.slice(-1)),
      paddings: active.map((row) => row.padding),
      cached: width + length - 1,
      cache,
    });
    tf.dispose(cache.flat());
  }
  tf.dispose(pass.cache.flat());
  return all.map((row) => row.sample);
}

/**
 * `n` responses to each prompt, a prompt's together. Tokens are drawn in JavaScript, because the
 * engines' own seeded samplers differ.
 */
export function sampleResponses(
  model: Model,
  prompts: readonly number[][],
  settings: SamplingSettings,
  random: Random,
): Sample[] {
  const chunk = Math.max(1, Math.floor(MAX_ROWS / settings.n));
  return withWeights(model, (weights) => {
    const samples: Sample[] = [];
    for (let i = 0; i < prompts.length; i += chunk) {
      samples.push(...sampleChunk(model, weights, prompts.slice(i, i + chunk), settings, random));
    }
    return samples;
  });
}
