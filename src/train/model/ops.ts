// The layers, each with its gradient written out. The ones that TensorFlow.js derives take several
// times as many ops, and WebAssembly has none for gather.

import * as tf from '@tensorflow/tfjs-core';

type Tensor = tf.Tensor;

/** Wraps a forward pass, which returns its value and what the backward pass needs. */
function layer(
  forward: (...inputs: Tensor[]) => { value: Tensor; saved: Tensor[] },
  backward: (dy: Tensor, saved: Tensor[]) => Tensor[],
): (...inputs: Tensor[]) => Tensor {
  return tf.customGrad((...args) => {
    const save = args.pop() as tf.GradSaveFunc;
    const { value, saved } = forward(...(args as Tensor[]));
    save(saved);
    return { value, gradFunc: backward };
  });
}

function swapLastAxes(x: Tensor): Tensor {
  return tf.transpose(x, x.rank === 2 ? [1, 0] : [0, 2, 1]);
}

/** On WebAssembly, transposing first is over three times as fast as matMul's own flags. */
function matMul(a: Tensor, b: Tensor, transposeA = false, transposeB = false): Tensor {
  if (tf.getBackend() !== 'wasm') return tf.matMul(a, b, transposeA, transposeB);
  return tf.matMul(transposeA ? swapLastAxes(a) : a, transposeB ? swapLastAxes(b) : b);
}

/** x [n, in] · weight [in, out] + bias [out] */
export const linear = layer(
  (x, weight, bias) => ({ value: tf.fused.matMul({ a: x, b: weight, bias }), saved: [x, weight] }),
  (dy, [x, weight]) => [matMul(dy, weight, false, true), matMul(x, dy, true), tf.sum(dy, 0)],
);

/** x [n, in] · weightᵀ, for a weight of [out, in]. */
export const project = layer(
  (x, weight) => ({ value: matMul(x, weight, false, true), saved: [x, weight] }),
  (dy, [x, weight]) => [matMul(dy, weight), matMul(dy, x, true)],
);

export const relu = layer(
  (x) => {
    const value = tf.relu(x);
    return { value, saved: [value] };
  },
  (dy, [y]) => [tf.mul(dy, tf.step(y))],
);

/** Over the last axis of x [n, width]: x̂ = (x − mean) / sqrt(variance + ε), then x̂·gain + bias. */
export function layerNorm(x: Tensor, gain: Tensor, bias: Tensor, epsilon: number): Tensor {
  const rowMean = (t: Tensor): Tensor => tf.mean(t, 1, true);
  return layer(
    (input, g, b) => {
      const centred = tf.sub(input, rowMean(input));
      const inverse = tf.rsqrt(tf.add(rowMean(tf.square(centred)), epsilon));
      const normal = tf.mul(centred, inverse);
      return { value: tf.add(tf.mul(normal, g), b), saved: [normal, inverse, g] };
    },
    (dy, [normal, inverse, g]) => {
      const dNormal = tf.mul(dy, g);
      const along = tf.mul(normal, rowMean(tf.mul(dNormal, normal)));
      const dx = tf.mul(tf.sub(tf.sub(dNormal, rowMean(dNormal)), along), inverse);
      return [dx, tf.sum(tf.mul(dy, normal), 0), tf.sum(dy, 0)];
    },
  )(x, gain, bias);
}

/** table [rows, width] → [indexes, width] */
export function takeRows(table: Tensor, indexes: Int32Array): Tensor {
  const [rows, width] = table.shape;
  return layer(
    (source) => ({ value: tf.gather(source, tf.tensor1d(indexes, 'int32')), saved: [] }),
    (dy) => {
      const given = dy.dataSync();
      const sums = new Float32Array(rows * width);
      indexes.forEach((row, i) => {
        for (let k = 0; k < width; k++) sums[row * width + k] += given[i * width + k];
      });
      return [tf.tensor2d(sums, [rows, width])];
    },
  )(table);
}

/**
 * softmax(q·kᵀ / √size + mask)·v, for q [heads, queries, size] and k, v [heads, keys, size], where
 * `heads` counts those of every sequence. The mask is 0 where a query may look.
 */
export function attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor): Tensor {
  const scale = 1 / Math.sqrt(q.shape[2] ?? 1);
  return layer(
    (queries, keys, values) => {
      const weights = tf.softmax(tf.add(tf.mul(matMul(queries, keys, false, true), scale), mask));
      return { value: matMul(weights, values), saved: [queries, keys, values, weights] };
    },
    (dy, [queries, keys, values, weights]) => {
      const dWeights = tf.mul(matMul(dy, values, false, true), weights);
      const dScores = tf.mul(tf.sub(dWeights, tf.mul(weights, tf.sum(dWeights, 2, true))), scale);
      return [matMul(dScores, keys), matMul(dScores, queries, true), matMul(weights, dy, true)];
    },
  )(q, k, v);
}
