import { lowerBound, type Series } from '../runs/metrics';
import type { PooledSeries } from './seeds';

export interface CurveOptions {
  /** The steps in view. The default is all. */
  readonly range?: readonly [from: number, to: number] | undefined;
  /** About how many places across the chart can be told apart. */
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

/** Bias-corrected, so that it starts at the first value. It passes over what is not finite. */
function movingAverage(values: readonly number[], weight: number): Float64Array {
  let average = 0;
  let mass = 0;
  return Float64Array.from(values, (value) => {
    if (!Number.isFinite(value)) return NaN;
    average = weight * average + (1 - weight) * value;
    mass = weight * mass + (1 - weight);
    return average / mass;
  });
}

/** Each bucket's lowest, highest and first non-finite point, so that no spike and no NaN is lost. */
function thin(values: readonly number[], from: number, to: number, buckets: number): number[] {
  const size = Math.max(Math.floor((to - from) / buckets), 1);
  const kept = new Set(to > from ? [from, to - 1] : []);
  for (let start = from; start < to; start += size) {
    let [lowest, highest, broken] = [-1, -1, -1];
    for (let i = start; i < Math.min(start + size, to); i++) {
      if (!Number.isFinite(values[i])) {
        if (broken < 0) broken = i;
        continue;
      }
      if (lowest < 0 || values[i] < values[lowest]) lowest = i;
      if (highest < 0 || values[i] > values[highest]) highest = i;
    }
    for (const i of [lowest, highest, broken]) if (i >= 0) kept.add(i);
  }
  return [...kept].sort((a, b) => a - b);
}

export function curveOf(
  series: Series | PooledSeries,
  options: CurveOptions,
  superseded: readonly Series[] = [],
): Curve {
  const { range, buckets, smoothing } = options;
  // One point beyond each end carries the line to the chart's edge.
  const from = range ? Math.max(lowerBound(series.step, range[0]) - 1, 0) : 0;
  const to = Math.min(range ? lowerBound(series.step, range[1]) + 1 : Infinity, series.step.length);
  const kept = thin(series.value, from, to, buckets);
  const pick = (values: ArrayLike<number>): Float64Array =>
    Float64Array.from(kept, (i) => values[i]);
  return {
    step: pick(series.step),
    value: pick(series.value),
    smoothed: smoothing > 0 ? pick(movingAverage(series.value, smoothing)) : undefined,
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
