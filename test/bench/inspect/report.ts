import { expect } from '@playwright/test';

export const ROUNDS = 7;
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The medians of several measures, which take turns. Each gives an object of figures. */
export async function interleaved(measures, rounds = ROUNDS) {
  const all = measures.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [i, measure] of measures.entries()) all[i].push(await measure(round));
  return all.map((results) =>
    Object.fromEntries(
      Object.keys(results[0]).map((name) => [name, median(results.map((result) => result[name]))]),
    ),
  );
}

const shown = (value, unit) => `${Number(value.toPrecision(3))} ${unit}`;

/** The target is `most`, or `times` the baseline plus `allowance`. */
export function report(
  work,
  value,
  unit,
  { against, baseline, times, allowance = 0, most = times * baseline + allowance },
) {
  const peer =
    baseline === undefined
      ? ''
      : `, ${(value / baseline).toFixed(2)} times ${against} (${shown(baseline, unit)})`;
  const verdict = Number.isNaN(most)
    ? ''
    : `. Target ${shown(most, unit)}: ${value <= most ? 'met' : 'SHORT'}`;
  console.log(`${work}: ${shown(value, unit)}${peer}${verdict}`);
  if (verdict) expect.soft(value, work).toBeLessThanOrEqual(most);
}
