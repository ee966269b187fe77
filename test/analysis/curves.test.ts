import { expect, test } from 'vitest';
import { curveOf, readingAt } from '../../src/analysis/curves/curves';

const seriesOf = (value) => ({ step: value.map((_, i) => i + 1), value });

test('thinning keeps a one-step spike, a dip and a NaN, and invents no point', () => {
  const values = Array.from({ length: 100_000 }, (_, i) => Math.sin(i));
  Object.assign(values, { 31_337: 50, 31_338: -50, 70_001: NaN });
  const { step, value } = curveOf(seriesOf(values), { buckets: 200, smoothing: 0 });
  expect(step.length).toBeLessThan(410);
  expect([...step]).toEqual(expect.arrayContaining([1, 31_338, 31_339, 70_002, 100_000]));
  expect([...value]).toEqual([...step].map((at) => values[at - 1]));
});

test('smoothing starts at the first value, passes over a NaN, and does not depend on the zoom', () => {
  const series = seriesOf([4, NaN, 1, 1, 1]);
  const whole = curveOf(series, { buckets: 10, smoothing: 0.5 });
  expect([...whole.smoothed].slice(0, 3)).toEqual([4, NaN, 2]);
  const zoomed = curveOf(series, { buckets: 10, smoothing: 0.5, range: [4, 5] });
  expect(zoomed.smoothed).toEqual(whole.smoothed.slice(2));
});

test('a reading is the last value at or before a step, with the step that it is from', () => {
  const series = { step: [5, 10], value: [0.5, 0.9] };
  expect([4, 5, 9, 11].map((step) => readingAt(series, step))).toEqual([
    undefined,
    { step: 5, value: 0.5 },
    { step: 5, value: 0.5 },
    { step: 10, value: 0.9 },
  ]);
});
