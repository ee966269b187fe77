// The kernels on WebAssembly. Its gather and transpose work out each number's place from all its
// coordinates, which takes as long as the products, so those are copies within its memory here.

import { BackendWasm } from '@tensorflow/tfjs-backend-wasm';
import * as tf from '@tensorflow/tfjs-core';
import type { Kernels } from './kernels';

type Tensor = tf.Tensor;

function backend(): BackendWasm {
  const current = tf.backend();
  if (!(current instanceof BackendWasm)) throw new Error('The engine in use is not WebAssembly.');
  return current;
}

/** A view lasts only until the next tensor is made, which may move the memory. */
const viewOf = (x: Tensor): Float32Array => backend().typedArrayFromHeap(x) as Float32Array;

/** Its values are whatever the memory held. */
function blank(shape: number[]): Tensor {
  const output = backend().makeOutput(shape, 'float32');
  return tf.engine().makeTensorFromTensorInfo(output);
}

function rowsNamed(indexes: Tensor, rows: number): Int32Array {
  const named = indexes.dataSync<'int32'>();
  for (let i = 0; i < named.length; i++)
    if (named[i] < 0 || named[i] >= rows) throw new RangeError(`No row ${named[i]} of ${rows}.`);
  return named;
}

function gather(x: Tensor, indexes: Tensor): Tensor {
  const named = rowsNamed(indexes, x.shape[0]);
  const width = x.size / x.shape[0];
  const result = blank([...indexes.shape, ...x.shape.slice(1)]);
  const from = viewOf(x);
  const to = viewOf(result);
  for (let i = 0, at = 0; i < named.length; i++)
    for (let k = named[i] * width, end = k + width; k < end; k++) to[at++] = from[k];
  return result;
}

function scatter(x: Tensor, indexes: Tensor, rows: number): Tensor {
  const named = rowsNamed(indexes, rows);
  const width = x.size / indexes.size;
  const result = blank([rows, ...x.shape.slice(indexes.rank)]);
  const from = viewOf(x);
  const to = viewOf(result).fill(0);
  for (let i = 0, at = 0; i < named.length; i++)
    for (let k = named[i] * width, end = k + width; k < end; k++) to[k] += from[at++];
  return result;
}

/** Rows that are read side by side, so that both sides stay in the processor's cache. */
const BAND = 16;

function swapLastAxes(x: Tensor): Tensor {
  const [rows, columns] = x.shape.slice(-2);
  const result = blank([...x.shape.slice(0, -2), columns, rows]);
  const from = viewOf(x);
  const to = viewOf(result);
  for (let matrix = 0; matrix < from.length; matrix += rows * columns)
    for (let top = 0; top < rows; top += BAND)
      for (let column = 0, end = Math.min(top + BAND, rows); column < columns; column++)
        for (let row = top; row < end; row++)
          to[matrix + column * rows + row] = from[matrix + row * columns + column];
  return result;
}

/** Transposing first is over three times as fast as matMul's own flags. */
function matMul(a: Tensor, b: Tensor, transposeA = false, transposeB = false): Tensor {
  return tf.tidy(() => {
    // a·bᵀ = (b·aᵀ)ᵀ, which leaves a large weight where it is.
    if (transposeB && !transposeA && b.rank === 2 && a.shape[0] < (b.shape[1] ?? 0))
      return swapLastAxes(tf.matMul(b, swapLastAxes(a)));
    return tf.matMul(transposeA ? swapLastAxes(a) : a, transposeB ? swapLastAxes(b) : b);
  });
}

export const WASM_KERNELS: Kernels = {
  matMul,
  gather,
  scatter,
  add: tf.add,
  sub: tf.sub,
  mul: tf.mul,
  addRow: tf.add,
  rsqrt: tf.rsqrt,
  exp: tf.exp,
  sigmoid: tf.sigmoid,
  relu: tf.relu,
  softmax: tf.softmax,
  logSoftmax: tf.logSoftmax,
  reshape: tf.reshape,
  concat: tf.concat,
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
};
