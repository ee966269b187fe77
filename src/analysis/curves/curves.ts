import { lowerBound, type Series } from '../../run/metrics';
import type { PooledSeries } from './seeds';

export interface CurveOptions {
  /** The steps in view. The default is all. */
  readonly range?: readonly [from: number, to: number] | undefined;
  /** The approximate horizontal resolution of the chart. */
  readonly buckets: number;
  /** The weight of the past in a moving average, from 0 (none) to below 1. */
  readonly smoothing: number;
}

/** Logged steps, never averages over steps. Each array is [points]. */
export interface Curve {
  readonly step: Float64Array;
  readonly value: Float64Array;
  /** The moving average of the whole series, at those points. */
  readonly smoothed: Float64Array | undefined;
  /** For a mean of several runs: the lowest and the highest of them. */
  readonly spread?: { readonly low: Float64Array; readonly high: Float64Array } | undefined;
  /** The stretches that later attempts replaced. */
  readonly superseded: readonly Curve[];
}

/** The moving average at the ascending indexes `kept`. It is bias-corrected, so it starts at the first value. Non-finite values are skipped. */
function movingAverage(
  values: readonly number[],
  weight: number,
  kept: readonly number[],
): Float64Array {
  const averages = new Float64Array(kept.length);
  for (let k = 0, i = 0, average = 0, mass = 0; k < kept.length; k++) {
    for (; i <= kept[k]; i++) {
      if (!Number.isFinite(values[i])) continue;
      average = weight * average + (1 - weight) * values[i];
      mass = weight * mass + (1 - weight);
    }
    averages[k] = Number.isFinite(values[kept[k]]) ? average / mass : NaN;
  }
  return averages;
}

/** Each bucket's lowest, highest and first non-finite point, so that no spike and no NaN is lost. */
function thin(values: readonly number[], from: number, to: number, buckets: number): number[] {
  const size = Math.max(Math.floor((to - from) / buckets), 1);
  const kept = to > from ? [from, to - 1] : [];
  for (let start = from; start < to; start += size) {
    let low = Infinity,
      high = -Infinity,
      lowest = -1,
      highest = -1,
      broken = -1;
    for (let i = start, end = Math.min(start + size, to); i < end; i++) {
      const value = values[i];
      if (value >= low && value <= high) continue;
      if (!Number.isFinite(value)) {
        if (broken < 0) broken = i;
        continue;
      }
      if (value < low) {
        low = value;
        lowest = i;
      }
      if (value > high) {
        high = value;
        highest = i;
      }
    }
    kept.push(lowest, highest, broken);
  }
  return kept;
}

const rising = (indexes: readonly number[]): number[] =>
  [...Int32Array.from(indexes).sort()].filter((at, i, all) => at >= 0 && at !== all[i - 1]);

export function curveOf(
  series: Series | PooledSeries,
  options: CurveOptions,
  superseded: readonly Series[] = [],
): Curve {
  const { range, buckets, smoothing } = options;
  // One point beyond each end carries the line to the chart's edge.
  const from = range ? Math.max(lowerBound(series.step, range[0]) - 1, 0) : 0;
  const to = Math.min(range ? lowerBound(series.step, range[1]) + 1 : Infinity, series.step.length);
  // One seed's spike barely moves a mean.
  const drawn = 'low' in series ? [series.value, series.low, series.high] : [series.value];
  const kept = rising(drawn.flatMap((values) => thin(values, from, to, buckets)));
  const pick = (values: ArrayLike<number>): Float64Array =>
    new Float64Array(kept.length).map((_, k) => values[kept[k]]);
  return {
    step: pick(series.step),
    value: pick(series.value),
    smoothed: smoothing > 0 ? movingAverage(series.value, smoothing, kept) : undefined,
    spread: 'low' in series ? { low: pick(series.low), high: pick(series.high) } : undefined,
    superseded: superseded.map((stretch) => curveOf(stretch, { ...options, smoothing: 0 })),
  };
}

export interface Reading {
  readonly step: number;
  readonly value: number;
  /** For a mean of several runs. */
  readonly spread?:
    { readonly low: number; readonly high: number; readonly count: number } | undefined;
}

/** The value at a step, or the last one before it. */
export function readingAt(series: Series | PooledSeries, step: number): Reading | undefined {
  const at = lowerBound(series.step, step + 1) - 1;
  if (at < 0) return undefined;
  const spread =
    'low' in series
      ? { low: series.low[at], high: series.high[at], count: series.count[at] }
      : undefined;
  return { step: series.step[at], value: series.value[at], spread };
}
