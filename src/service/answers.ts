// What each of the protocol's questions is answered with.

import { batchView, usablePass } from '../analysis/batch-view';
import { clippingView } from '../analysis/clipping';
import { compareSeries, compareSettings } from '../analysis/comparison';
import {
  curveOf,
  readingAt,
  type Curve,
  type CurveOptions,
  type Reading,
} from '../analysis/curves';
import { overviewOf } from '../analysis/overview';
import { rolloutView } from '../analysis/rollout-view';
import { pooled, type PooledSeries } from '../analysis/seeds';
import { nextClippedToken } from '../analysis/selection';
import { settingRows } from '../analysis/setting-rows';
import type { Params, Result, RunQueries } from '../protocol';
import type { Run } from '../runs/run';
import type { Step } from '../runs/step';

type Answers = {
  [M in keyof RunQueries]: (
    runs: readonly Run[],
    params: Params<M>,
  ) => Result<M> | Promise<Result<M>>;
};

function curveNamed({ metrics }: Run, name: string, options: CurveOptions): Curve | undefined {
  const series = metrics.series.get(name);
  return series && curveOf(series, options, metrics.superseded.get(name));
}

function readingNamed({ metrics }: Run, name: string, step: number): Reading | undefined {
  const series = metrics.series.get(name);
  return series && readingAt(series, step);
}

const pooledNamed = (runs: readonly Run[], seeds: readonly number[], name: string): PooledSeries =>
  pooled(seeds.flatMap((run) => runs[run].metrics.series.get(name) ?? []));

function found<K, T>(keys: readonly K[], of: (key: K) => T | undefined): [K, T][] {
  return keys.flatMap((key): [K, T][] => {
    const value = of(key);
    return value === undefined ? [] : [[key, value]];
  });
}

function onStep<P extends { step: number; split: string }, T>(
  answer: (step: Step, params: P) => T | undefined,
): (runs: readonly Run[], params: P) => Promise<T | null> {
  return async ([run], params) => {
    const step = await run.readStep(params.step, params.split);
    return (step && answer(step, params)) ?? null;
  };
}

export const ANSWERS: Answers = {
  overview: ([run]) => overviewOf(run),
  curves: ([run], params) => found(params.names, (name) => curveNamed(run, name, params)),
  readings: ([run], { names, step }) => found(names, (name) => readingNamed(run, name, step)),
  batch: onStep((step, params) => batchView(step, params)),
  rollout: onStep((step, { index, pass }) =>
    index in step.rollouts ? rolloutView(step, index, usablePass(step, pass), Infinity) : undefined,
  ),
  nextClipped: onStep((step, params) =>
    nextClippedToken(step, { ...params, pass: usablePass(step, params.pass) }, params.from),
  ),
  clipping: onStep((step, { pass }) => clippingView(step, pass)),
  settings: ([run]) => settingRows(run.info.config ?? {}, run.info.framework),

  comparedSeries: compareSeries,
  comparedCurves: (runs, params) =>
    found(params.lines, ({ run, name, seeds }) =>
      seeds ? curveOf(pooledNamed(runs, seeds, name), params) : curveNamed(runs[run], name, params),
    ),
  comparedReadings: (runs, { lines, step }) =>
    found(lines, ({ run, name, seeds }) =>
      seeds ? readingAt(pooledNamed(runs, seeds, name), step) : readingNamed(runs[run], name, step),
    ),
  comparedSettings: (runs, { only }) => compareSettings(only.map((run) => runs[run])),
};
