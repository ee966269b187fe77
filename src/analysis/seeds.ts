// Runs that differ only in their seed, taken together.
import { flattenSettings } from '../config/settings';
import { hashText } from '../rl/random';
import { mean } from '../rl/statistics';
import type { Series } from '../runs/metrics';
import type { RunInfo } from '../runs/run';

export interface Replicate {
  /** The same for runs whose settings are the same, but for the seed and the name. */
  readonly key: string;
  readonly seed: number;
}

export function replicateOf({ config, framework, sweep }: RunInfo): Replicate | undefined {
  if (framework !== 'rollscope' || typeof config?.seed !== 'number') return undefined;
  const settings = flattenSettings(config).filter(([key]) => key !== 'seed' && key !== 'name');
  return {
    key: `${sweep?.variant ?? ''} ${hashText(JSON.stringify(settings.sort()))}`,
    seed: config.seed,
  };
}

/** Each array is [steps]. */
export interface PooledSeries extends Series {
  readonly low: number[];
  readonly high: number[];
  /** The runs that have reached the step. */
  readonly count: number[];
}

/** The mean and range at each step, over the series that have it. */
export function pooled(all: readonly Series[]): PooledSeries {
  const byStep = new Map<number, number[]>();
  for (const { step, value } of all) {
    step.forEach((at, i) => {
      if (!byStep.get(at)?.push(value[i])) byStep.set(at, [value[i]]);
    });
  }
  const points = [...byStep].sort(([a], [b]) => a - b);
  const each = (of: (values: number[]) => number): number[] =>
    points.map(([, values]) => of(values));
  return {
    step: points.map(([step]) => step),
    value: each(mean),
    low: each((values) => Math.min(...values)),
    high: each((values) => Math.max(...values)),
    count: each((values) => values.length),
  };
}
