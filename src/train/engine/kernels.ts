// The few operations that the layers are made of. The native engine has faster ways to each.

import * as tf from '@tensorflow/tfjs-core';

type Tensor = tf.Tensor;
type Unary = (x: Tensor) => Tensor;
type Binary = (a: Tensor, b: Tensor) => Tensor;

/** None of them is recorded for a gradient: each layer has its own written out. */
export interface Kernels {
  /** Over the last two axes. */
  readonly matMul: (a: Tensor, b: Tensor, transposeA?: boolean, transposeB?: boolean) => Tensor;
  readonly add: Binary;
  readonly sub: Binary;
  readonly mul: Binary;
  /** x [n, width] + row [width] */
  readonly addRow: Binary;
  /** [n, width] → [width] */
  readonly sumRows: Unary;
  /** Over the last axis, which stays with size 1. */
  readonly sumEach: Unary;
  readonly rsqrt: Unary;
  readonly exp: Unary;
  readonly sigmoid: Unary;
  readonly relu: Unary;
  /** dy where y > 0 */
  readonly reluGradient: (dy: Tensor, y: Tensor) => Tensor;
  /** dy·y·(1 − y) */
  readonly sigmoidGradient: (dy: Tensor, y: Tensor) => Tensor;
  readonly softmax: Unary;
  readonly logSoftmax: Unary;
  readonly reshape: (x: Tensor, shape: number[]) => Tensor;
  readonly concat: (parts: Tensor[], axis: number) => Tensor;
  /** `count` entries of one axis. */
  readonly slice: (x: Tensor, axis: number, from: number, count: number) => Tensor;
  /** Along the first axis. The result's shape is that of `indexes`, then the rest of x's. */
  readonly gather: (x: Tensor, indexes: Tensor) => Tensor;
  /** The reverse: each of `rows` is the sum of what has its index. */
  readonly scatter: (x: Tensor, indexes: Tensor, rows: number) => Tensor;
}

function swapLastAxes(x: Tensor): Tensor {
  return tf.transpose(x, x.rank === 2 ? [1, 0] : [0, 2, 1]);
}

/** On WebAssembly, transposing first is over three times as fast as matMul's own flags. */
function matMul(a: Tensor, b: Tensor, transposeA = false, transposeB = false): Tensor {
  return tf.tidy(() => {
    // a·bᵀ = (b·aᵀ)ᵀ, which leaves a large weight where it is.
    if (transposeB && !transposeA && b.rank === 2 && a.shape[0] < (b.shape[1] ?? 0))
      return swapLastAxes(tf.matMul(b, swapLastAxes(a)));
    return tf.matMul(transposeA ? swapLastAxes(a) : a, transposeB ? swapLastAxes(b) : b);
  });
}

/** WebAssembly has no segment sum. */
function scatter(x: Tensor, indexes: Tensor, rows: number): Tensor {
  const [given, width] = [x.dataSync(), x.size / indexes.size];
  const sums = new Float32Array(rows * width);
  indexes.dataSync().forEach((row, i) => {
    for (let k = 0; k < width; k++) sums[row * width + k] += given[i * width + k];
  });
  return tf.tensor(sums, [rows, ...x.shape.slice(indexes.rank)]);
}

export const PORTABLE_KERNELS: Kernels = {
  ...{ matMul, scatter },
  ...{ add: tf.add, sub: tf.sub, mul: tf.mul, addRow: tf.add },
  ...{ rsqrt: tf.rsqrt, exp: tf.exp, sigmoid: tf.sigmoid, relu: tf.relu },
  ...{ softmax: tf.softmax, logSoftmax: tf.logSoftmax, reshape: tf.reshape, concat: tf.concat },
  sumRows: (x) => tf.sum(x, 0),
  sumEach: (x) => tf.sum(x, -1, true),
  reluGradient: (dy, y) => tf.mul(dy, tf.step(y)),
  sigmoidGradient: (dy, y) => tf.mul(tf.mul(dy, y), tf.sub(1, y)),
  slice: (x, axis, from, count) =>
    tf.slice(
      x,
      x.shape.map((_, i) => (i === axis ? from : 0)),
      x.shape.map((size, i) => (i === axis ? count : size)),
    ),
  gather: (x, indexes) => tf.gather(x, indexes),
};

/** Those of the engine that was started. */
export const kernels: Kernels = { ...PORTABLE_KERNELS };

export const integers = (values: Int32Array, shape = [values.length]): Tensor =>
  tf.engine().makeTensor(values, shape, 'int32');

export const floats = (values: Float32Array, shape = [values.length]): Tensor =>
  tf.engine().makeTensor(values, shape, 'float32');

export const scalar = (value: number): Tensor => floats(Float32Array.of(value), []);
