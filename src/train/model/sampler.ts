import * as tf from '@tensorflow/tfjs-core';
import { InputError } from '../../platform/errors';
import { chunks } from '../../rl/chunks';
import { drawToken, type Random } from '../../rl/random';
import { kernels as k } from '../engine/kernels';
import { cachedAttention, causalAttention, type CachedRow, type KeysAndValues } from './attention';
import { entropiesOf, logitsLayer } from './language-head';
import type { Pass } from './layers';
import { cachedRowsFor } from './memory';
import type { Model } from './model';
import { distinct, pack } from './packing';
import { transformer, withPass } from './transformer';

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

/** A response being decoded. Those that are the same so far share a state and a row of the cache. */
interface Row extends CachedRow {
  readonly sample: Sample;
  /** Its row in the last pass's distributions. */
  readonly state: number;
}

interface Distributions {
  /** [states, vocabulary] */
  readonly probs: Float32Array;
  readonly entropies: Float32Array;
}

/** Frees all that `hidden` made, but for the cache. */
function distributionsOf(pass: Pass, temperature: number, hidden: () => tf.Tensor): Distributions {
  // Not tf.tidy, which would search each of the result's numbers for a tensor.
  tf.engine().startScope();
  try {
    const logProbs = k.logSoftmax(logitsLayer(pass, temperature)(hidden()).value);
    const all = k.exp(logProbs);
    const entropies = entropiesOf(all, logProbs);
    if (entropies.some(Number.isNaN)) throw new InputError(DIVERGED);
    return { probs: all.dataSync<'float32'>(), entropies };
  } finally {
    tf.engine().endScope();
  }
}

function extend({ sample, state }: Row, all: Distributions, topP: number, random: Random): number {
  const size = all.probs.length / all.entropies.length;
  const probs = all.probs.subarray(state * size, (state + 1) * size);
  const { token, mass } = drawToken(probs, topP, random);
  sample.ids.push(token);
  sample.logProbs.push(Math.log(probs[token]));
  sample.samplerLogProbs.push(Math.log(probs[token] / mass));
  sample.entropies.push(all.entropies[state]);
  return token;
}

/** One prefill for each prompt, then a token at a time, with finished rows dropped. */
function sampleChunk(
  { architecture: { vocabulary }, endIds }: Model,
  pass: Pass,
  prompts: readonly (readonly number[])[],
  { maxLength, temperature, topP }: SamplingSettings,
  random: Random,
): Sample[] {
  const cache: KeysAndValues[] = [];
  try {
    const packed = pack(prompts, vocabulary);
    const ends = packed.paths.map((path) => path[path.length - 1]);
    const read = distinct(ends);
    const keep = ([keys, values]: KeysAndValues): number =>
      cache.push([tf.keep(keys), tf.keep(values)]);
    let distributions = distributionsOf(
      pass,
      temperature,
      () =>
        transformer(pass, { ...packed, outputs: read.values }, causalAttention(pass, packed, keep))
          .hidden,
    );

    let rows = prompts.map((prompt, i): Row => ({
      sample: { ids: [], logProbs: [], samplerLogProbs: [], entropies: [] },
      promptLength: prompt.length,
      source: packed.rowOf[ends[i]],
      state: read.places[i],
    }));
    const samples = rows.map(({ sample }) => sample);
    for (let drawn = 0; ; drawn++) {
      const going = rows
        .map((row) => ({ row, id: extend(row, distributions, topP, random) }))
        .filter(({ id }) => !endIds.includes(id));
      if (going.length === 0 || drawn + 1 === maxLength) return samples;

      const { places } = distinct(going.map(({ row, id }) => row.state * vocabulary + id));
      const leaders: typeof going = [];
      going.forEach((next, i) => (leaders[places[i]] ??= next));
      const tokens = {
        ids: Int32Array.from(leaders, ({ id }) => id),
        positions: Int32Array.from(leaders, ({ row }) => row.promptLength + drawn),
      };
      distributions = distributionsOf(
        pass,
        temperature,
        () =>
          transformer(
            pass,
            tokens,
            cachedAttention(
              pass,
              leaders.map(({ row }) => row),
              drawn,
              cache,
            ),
          ).hidden,
      );
      rows = going.map(({ row }, i) => ({ ...row, source: places[i], state: places[i] }));
    }
  } finally {
    tf.dispose(cache.flat());
  }
}

/**
 * `n` responses to each prompt, a prompt's together. Tokens are drawn in JavaScript, because the
 * engines' own seeded samplers differ.
 */
export function sampleResponses(
  model: Model,
  prompts: readonly (readonly number[])[],
  settings: SamplingSettings,
  random: Random,
): Sample[] {
  const longest = prompts.reduce((most, prompt) => Math.max(most, prompt.length), 0);
  const most = cachedRowsFor(model.architecture, longest + settings.maxLength);
  const rows = prompts.flatMap((prompt) => new Array<readonly number[]>(settings.n).fill(prompt));
  return withPass(model, undefined, (pass) =>
    chunks(rows, most < settings.n ? most : most - (most % settings.n)).flatMap((part) =>
      sampleChunk(model, pass, part, settings, random),
    ),
  );
}
