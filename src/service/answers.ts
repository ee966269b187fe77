// What each of the protocol's questions is answered with.

import { compareSeries, compareSettings } from '../analysis/curves/comparison';
import {
  curveOf,
  readingAt,
  type Curve,
  type CurveOptions,
  type Reading,
} from '../analysis/curves/curves';
import { pooled, pooledUpTo } from '../analysis/curves/seeds';
import { explain } from '../analysis/findings/explain';
import { overviewOf } from '../analysis/overview';
import { grownPhrases } from '../analysis/rollouts/phrases';
import { searchSlice } from '../analysis/rollouts/search';
import { nextClippedToken, selectsByClipping } from '../analysis/rollouts/selection';
import { settingRows } from '../analysis/setting-rows';
import { accountFor } from '../analysis/tokens/account';
import { attribute } from '../analysis/tokens/attribution';
import { batchView, usablePass } from '../analysis/tokens/batch-view';
import { countClipped } from '../analysis/tokens/clip-counts';
import { clippingView } from '../analysis/tokens/clipping';
import { rolloutView } from '../analysis/tokens/rollout-view';
import { signalsOf } from '../analysis/tokens/signals';
import { tokenDetail } from '../analysis/tokens/token-detail';
import { withChanges, type Changes } from '../analysis/what-if/changes';
import { baselineIn, whatIf } from '../analysis/what-if/what-if';
import type { Params, Result, RunQueries } from '../protocol';
import type { Series } from '../run/metrics';
import { TRAIN_SPLIT, type Run } from '../run/run';
import type { Step } from '../run/step';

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

const ofSeeds = (runs: readonly Run[], seeds: readonly number[], name: string): Series[] =>
  seeds.flatMap((run) => runs[run].metrics.series.get(name) ?? []);

function found<K, T>(keys: readonly K[], of: (key: K) => T | undefined): [K, T][] {
  return keys.flatMap((key): [K, T][] => {
    const value = of(key);
    return value === undefined ? [] : [[key, value]];
  });
}

function onStep<P extends { step: number; split: string; changes?: Changes | undefined }, T>(
  answer: (step: Step, params: P, run: Run) => T | undefined | Promise<T | undefined>,
): (runs: readonly Run[], params: P) => Promise<T | null> {
  return async ([run], params) => {
    const step = await run.readStep(params.step, params.split);
    if (!step) return null;
    const changes = params.split === TRAIN_SPLIT && params.changes;
    const shown = changes ? withChanges(step, baselineIn(run, step), changes) : step;
    return (await answer(shown, params, run)) ?? null;
  };
}

export const ANSWERS: Answers = {
  overview: ([run]) => overviewOf(run),
  curves: ([run], params) => found(params.names, (name) => curveNamed(run, name, params)),
  readings: ([run], { names, step }) => found(names, (name) => readingNamed(run, name, step)),
  batch: onStep(async (step, params, { info }) => {
    if (selectsByClipping(params)) await countClipped(step, usablePass(step, params.pass));
    return {
      ...batchView(step, params),
      // Their reasons are those of Rollscope's own trainer.
      ...(info.origin !== 'own' && { missingSignals: [] }),
    };
  }),
  clippedRollouts: onStep((step, { pass }) => countClipped(step, usablePass(step, pass))),
  rollout: onStep((step, { index, pass, signal }) => {
    const colouring = signalsOf(step).available.find(({ id }) => id === signal);
    return index in step.rollouts
      ? rolloutView(step, index, usablePass(step, pass), Infinity, colouring)
      : undefined;
  }),
  token: onStep((step, params) => tokenDetail(step, params, usablePass(step, params.pass))),
  nextClipped: onStep((step, params) =>
    nextClippedToken(step, { ...params, pass: usablePass(step, params.pass) }, params.from),
  ),
  clipping: onStep((step, { pass }) => clippingView(step, pass)),
  whatIf: (runs, { changes = {}, ...address }) =>
    onStep((step, _, run) => whatIf(run, step, changes))(runs, address),
  explained: ([run], { findings }) => Promise.all(findings.map((finding) => explain(run, finding))),
  attribution: onStep(async (step, { measure }) => ({
    account: await accountFor(step),
    attribution: await attribute(step, measure),
  })),
  search: (runs, { run, ...request }) => searchSlice(runs[run], request),
  phrases: ([run], { from, to }) => grownPhrases(run, from, to),
  settings: ([run]) => settingRows(run.info),

  comparedSeries: compareSeries,
  comparedCurves: (runs, params) =>
    found(params.lines, ({ run, name, seeds }) =>
      seeds
        ? curveOf(pooled(ofSeeds(runs, seeds, name)), params)
        : curveNamed(runs[run], name, params),
    ),
  comparedReadings: (runs, { lines, step }) =>
    found(lines, ({ run, name, seeds }) =>
      seeds
        ? readingAt(pooledUpTo(ofSeeds(runs, seeds, name), step), step)
        : readingNamed(runs[run], name, step),
    ),
  comparedSettings: (runs, { only }) => compareSettings(only.map((run) => runs[run])),
};
