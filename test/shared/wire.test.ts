import { expect, test } from 'vitest';
import { fromWire, toWire } from '../../src/shared/wire';

test('numbers that JSON cannot hold get through it', () => {
  const message = { a: [NaN, { b: -Infinity }], c: 'NaN', d: null };
  expect(fromWire(JSON.parse(JSON.stringify(toWire(message))))).toEqual(message);
});

test("a message's typed arrays share one buffer, which holds nothing else", () => {
  const large = Float64Array.from({ length: 100_000 }, (_, i) => i);
  const arrays = Array.from({ length: 300 }, (_, i) => [
    Uint8Array.of(i % 256),
    large.subarray(i, i + 1),
  ]).flat();
  const sent = toWire({ arrays }).arrays;
  expect(sent).toEqual(arrays);
  expect(
    [...new Set(sent.map((array) => array.buffer))].map((buffer) => buffer.byteLength),
  ).toEqual([600 * 8]);
});
