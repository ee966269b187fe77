// Attention, over whole sequences and over a cache. Its input is [tokens, (heads + 2·key heads)·size].
// The query heads that share a key head go through as one longer list of queries.

import * as tf from '@tensorflow/tfjs-core';
import { floats, integers, kernels as k, scalar } from '../engine/kernels';
import type { Architecture } from './architecture';
import { chain, type Layer, type Pass } from './layers';
import type { Packed } from './packing';

type Tensor = tf.Tensor;

/** A layer's keys and values, each [rows · key heads, places, head size]. */
export type KeysAndValues = readonly [keys: Tensor, values: Tensor];

/** Where a token may not look. Not −Infinity, so that a row of padding still has a softmax. */
const HIDDEN = -1e9;

const headsInAll = ({ heads, keyHeads }: Architecture): number => heads + 2 * keyHeads;

/** Cuts the input into heads, [tokens · heads in all, size], and turns the queries and keys by their position. */
function intoHeads(pass: Pass, positions: Int32Array): Layer {
  const { headSize, heads, keyHeads, frequencies } = pass.architecture;
  const all = headsInAll(pass.architecture);
  const cut: Layer = (x) => ({
    value: k.reshape(x, [-1, headSize]),
    back: (dy) => k.reshape(dy, x.shape),
  });
  if (!frequencies) return cut;

  // x·cos + (x·R)·sin, where R takes the halves (a, b) to (−b, a). Values turn by 0.
  const half = headSize / 2;
  const swap = new Float32Array(headSize * headSize);
  for (let i = 0; i < half; i++)
    [swap[(half + i) * headSize + i], swap[i * headSize + half + i]] = [-1, 1];
  const last = positions.reduce((a, b) => Math.max(a, b));
  const first = positions.reduce((a, b) => Math.min(a, b));
  const angles = Float32Array.from({ length: (last - first + 2) * headSize }, (_, i) =>
    i < headSize ? 0 : (first + Math.floor(i / headSize) - 1) * Math.fround(frequencies[i % half]),
  );
  const turns = Int32Array.from({ length: positions.length * all }, (_, i) =>
    i % all < heads + keyHeads ? positions[Math.floor(i / all)] - first + 1 : 0,
  );
  const [cos, sin] = [Math.cos, Math.sin].map((of) =>
    k.gather(floats(angles.map(of), [angles.length / headSize, headSize]), integers(turns)),
  );
  const rotation = floats(swap, [headSize, headSize]);
  return chain(pass, cut, (x) => ({
    value: k.add(k.mul(x, cos), k.mul(k.matMul(x, rotation), sin)),
    back: (dy) => k.add(k.mul(dy, cos), k.matMul(k.mul(dy, sin), rotation, false, true)),
  }));
}

/** Indexes into the heads, for the queries, the keys and the values of `rows`. Padding takes token 0. */
function placesIn(
  architecture: Architecture,
  rows: readonly ArrayLike<number>[],
  length: number,
): Tensor[] {
  const { heads, keyHeads } = architecture;
  const all = headsInAll(architecture);
  return [
    [0, heads],
    [heads, keyHeads],
    [heads + keyHeads, keyHeads],
  ].map(([first, count]) => {
    const places = new Int32Array(rows.length * count * length);
    rows.forEach((tokens, row) => {
      for (let head = 0; head < count; head++)
        for (let t = 0; t < tokens.length; t++)
          places[(row * count + head) * length + t] = tokens[t] * all + first + head;
    });
    return integers(places, [rows.length * keyHeads, (count / keyHeads) * length]);
  });
}

/** softmax(q·kᵀ + mask), with q already over √size. */
const weightsOf = (queries: Tensor, keys: Tensor, mask: Tensor): Tensor =>
  k.softmax(k.add(k.matMul(queries, keys, false, true), mask));

/** For every layer of one pass over whole sequences. Each hands its keys and values to `onLayer`. */
export function causalAttention(
  pass: Pass,
  packed: Packed,
  onLayer?: (kept: KeysAndValues) => void,
): Layer {
  const { heads, keyHeads, headSize } = pass.architecture;
  const { rows, rowOf, positions } = packed;
  const length = rows.reduce((most, row) => Math.max(most, row.length), 0);
  const places = placesIn(pass.architecture, rows, length);
  const results = new Int32Array(positions.length * heads);
  for (let i = 0; i < results.length; i++) {
    const token = Math.floor(i / heads);
    results[i] = (rowOf[token] * heads + (i % heads)) * length + positions[token];
  }
  const resultPlaces = integers(results);
  const queryCount = (heads / keyHeads) * length;
  // Rows are padded on the right, where this keeps the padding from every real token.
  const causal = new Float32Array(queryCount * length);
  for (let q = 0; q < queryCount; q++)
    causal.fill(HIDDEN, q * length + (q % length) + 1, (q + 1) * length);
  const mask = floats(causal, [queryCount, length]);
  const scale = scalar(headSize ** -0.5);

  return chain(pass, intoHeads(pass, positions), (x) => {
    const [unscaled, keys, values] = places.map((indexes) => k.gather(x, indexes));
    const queries = k.mul(unscaled, scale);
    const weights = weightsOf(queries, keys, mask);
    onLayer?.([keys, values]);
    pass.save(queries, keys, values, weights);
    const mixed = k.reshape(k.matMul(weights, values), [-1, headSize]);
    return {
      value: k.reshape(k.gather(mixed, resultPlaces), [-1, heads * headSize]),
      back(dy) {
        const byHead = k.reshape(dy, [-1, headSize]);
        const dMixed = k.reshape(k.scatter(byHead, resultPlaces, mixed.shape[0]), queries.shape);
        const weighted = k.mul(k.matMul(dMixed, values, false, true), weights);
        const dScores = k.sub(weighted, k.mul(weights, k.sumEach(weighted)));
        const parts = [
          k.mul(k.matMul(dScores, keys), scale),
          k.matMul(dScores, queries, true),
          k.matMul(weights, dMixed, true),
        ];
        return parts
          .map((part, i) => k.scatter(part, places[i], x.shape[0]))
          .reduce((a, b) => k.add(a, b));
      },
    };
  });
}

/** A row that is being decoded. Its prompt stands first in the cache, and is padded to `prompts`. */
export interface CachedRow {
  readonly promptLength: number;
  /** Its row in the cache. */
  readonly source: number;
}

/**
 * For every layer of a pass with one new token in each row, after `drawn` earlier ones. Each takes
 * its part of `cache` from the front, frees it, and puts the new one at the back. It has no way back.
 */
export function cachedAttention(
  pass: Pass,
  rows: readonly CachedRow[],
  drawn: number,
  cache: KeysAndValues[],
): Layer {
  const { heads, keyHeads, headSize } = pass.architecture;
  const [cachedRows, length = 0] = cache[0][0].shape;
  const places = placesIn(
    pass.architecture,
    rows.map((_, row) => [row]),
    1,
  );
  const hidden = new Float32Array(rows.length * keyHeads * (length + 1));
  const sources = Int32Array.from({ length: rows.length * keyHeads }, (_, i) => {
    const { promptLength, source } = rows[Math.floor(i / keyHeads)];
    hidden.fill(HIDDEN, i * (length + 1) + promptLength, i * (length + 1) + length - drawn);
    return source * keyHeads + (i % keyHeads);
  });
  const moves =
    cachedRows === sources.length && sources.every((source, i) => source === i)
      ? undefined
      : integers(sources);
  const mask = floats(hidden, [sources.length, 1, length + 1]);
  const scale = scalar(headSize ** -0.5);
  const positions = Int32Array.from(rows, ({ promptLength }) => promptLength + drawn);

  return chain(pass, intoHeads(pass, positions), (x) => {
    const [queries, ...fresh] = places.map((indexes) => k.gather(x, indexes));
    const earlier = cache.splice(0, 1).flat();
    const [keys, values] = earlier.map((old, i) =>
      tf.keep(k.concat([moves ? k.gather(old, moves) : old, fresh[i]], 1)),
    );
    tf.dispose(earlier);
    cache.push([keys, values]);
    const mixed = k.matMul(weightsOf(k.mul(queries, scale), keys, mask), values);
    return {
      value: k.reshape(mixed, [-1, heads * headSize]),
      back() {
        throw new Error('A pass over a cache has no gradient.');
      },
    };
  });
}
