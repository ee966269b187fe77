// How a step's rewards and lengths are spread, for a step that has no tokens to draw.

import { equalRewardGroups } from '../../logs/derived-curves';
import type { Step } from '../../run/step';

const MAX_BINS = 24;

export interface Distribution {
  /** As the filter language calls it. */
  readonly field: 'reward' | 'length' | 'characters';
  /** Each bin is [from, to). If `from` equals `to`, the bin is that single value. */
  readonly bins: readonly { readonly from: number; readonly to: number; readonly count: number }[];
  readonly mean: number;
  /** Rollouts whose value is NaN or infinite. */
  readonly broken: number;
}

export interface Distributions {
  readonly charts: readonly Distribution[];
  /** Of the groups with more than one rollout, those whose rewards are all the same. */
  readonly equalGroups: { readonly equal: number; readonly of: number };
}

function binsOf(values: readonly number[], discrete: boolean): Distribution['bins'] {
  const distinct = [...new Set(values)].sort((a, b) => a - b);
  const count = (test: (value: number) => boolean): number => values.filter(test).length;
  if (distinct.length <= (discrete ? 8 : 1))
    return distinct.map((value) => ({ from: value, to: value, count: count((x) => x === value) }));

  const low = distinct[0];
  const high = distinct[distinct.length - 1];
  const magnitude = 10 ** Math.floor(Math.log10((high - low) / MAX_BINS));
  const round = ([1, 2, 5].find((n) => n * magnitude * MAX_BINS >= high - low) ?? 10) * magnitude;
  const width = values.every(Number.isInteger) ? Math.max(round, 1) : round;
  const edge = (i: number): number =>
    Number(((Math.floor(low / width) - 1 + i) * width).toPrecision(12));
  // Rounding can move an end value into the bin beyond, so there is a spare one on each side.
  return Array.from({ length: MAX_BINS + 4 }, (_, i) => ({ from: edge(i), to: edge(i + 1) }))
    .filter(({ from, to }) => to > low && from <= high)
    .map((bin) => ({ ...bin, count: count((x) => x >= bin.from && x < bin.to) }));
}

export function distributionsOf({ rollouts }: Step): Distributions {
  const charts = (['reward', 'length', 'characters'] as const).flatMap((field) => {
    const all = rollouts.flatMap((rollout) => rollout[field] ?? []);
    const finite = all.filter(Number.isFinite);
    if (all.length === 0) return [];
    return {
      field,
      bins: binsOf(finite, field === 'reward'),
      mean: all.reduce((a, b) => a + b) / all.length,
      broken: all.length - finite.length,
    };
  });
  return { charts, equalGroups: equalRewardGroups(rollouts) };
}
