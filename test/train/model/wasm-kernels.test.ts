import * as tf from '@tensorflow/tfjs-core';
import { beforeAll, expect, test } from 'vitest';
import { installationAt } from '../../../src/platform/installation';
import { startEngine } from '../../../src/train/engine/engine';
import { integers, kernels } from '../../../src/train/engine/kernels';
import { ROOT } from '../../support/files';

beforeAll(() => startEngine('wasm', installationAt(ROOT)));

const counting = (...shape) => tf.reshape(tf.range(0, tf.util.sizeFromShape(shape)), shape);

test("gathering and transposed products give what TensorFlow.js's own do", () => {
  const x = counting(3, 19, 5);
  const indexes = integers(Int32Array.of(2, 0, 2, 1), [2, 2]);
  expect(kernels.gather(x, indexes).arraySync()).toEqual(tf.gather(x, indexes).arraySync());
  for (const a of [x, counting(35, 7)])
    for (const flags of [
      [true, false],
      [false, true],
    ])
      expect(kernels.matMul(a, a, ...flags).arraySync()).toEqual(
        tf.matMul(a, a, ...flags).arraySync(),
      );
});

test('scattering starts from zeros, in memory that was in use before', () => {
  tf.fill([3, 2], 7).dispose();
  const sums = kernels.scatter(counting(3, 2), integers(Int32Array.of(2, 0, 2)), 3);
  expect(sums.arraySync().flat()).toEqual([2, 3, 0, 0, 4, 6]);
});

test('a row that does not exist is refused', () => {
  const x = counting(2, 2);
  const indexes = integers(Int32Array.of(0, 2));
  expect(() => kernels.gather(x, indexes)).toThrow('No row 2 of 2');
  expect(() => kernels.scatter(x, indexes, 2)).toThrow('No row 2 of 2');
});
