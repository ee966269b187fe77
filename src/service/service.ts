import { batchView, usablePass } from '../analysis/batch-view';
import { clippingView } from '../analysis/clipping';
import { curveOf, readingAt } from '../analysis/curves';
import { overviewOf, summarise } from '../analysis/overview';
import { rolloutView } from '../analysis/rollout-view';
import { nextClippedToken } from '../analysis/selection';
import { settingRows } from '../analysis/setting-rows';
import type { Params, Result, RunEntry, RunQueries } from '../protocol';
import { describeError } from '../runs/io/errors';
import type { Series } from '../runs/metrics';
import { openRun, runsIn } from '../runs/open';
import type { Run } from '../runs/run';
import type { Step } from '../runs/step';

type Answers = {
  [M in keyof RunQueries]: (run: Run, params: Params<M>) => Result<M> | Promise<Result<M>>;
};

function perSeries<T>(
  run: Run,
  names: readonly string[],
  of: (series: Series) => T | undefined,
): [string, T][] {
  return names.flatMap((name): [string, T][] => {
    const series = run.metrics.series.get(name);
    const value = series && of(series);
    return value === undefined ? [] : [[name, value]];
  });
}

function onStep<P extends { step: number; split: string }, T>(
  answer: (step: Step, params: P) => T | undefined,
): (run: Run, params: P) => Promise<T | null> {
  return async (run, params) => {
    const step = await run.readStep(params.step, params.split);
    return (step && answer(step, params)) ?? null;
  };
}

const ANSWERS: Answers = {
  overview: overviewOf,
  curves: (run, params) => perSeries(run, params.names, (series) => curveOf(series, params)),
  readings: (run, { names, step }) => perSeries(run, names, (series) => readingAt(series, step)),
  batch: onStep((step, params) => batchView(step, params)),
  rollout: onStep((step, { index, pass }) =>
    index in step.rollouts ? rolloutView(step, index, usablePass(step, pass), Infinity) : undefined,
  ),
  nextClipped: onStep((step, params) =>
    nextClippedToken(step, { ...params, pass: usablePass(step, params.pass) }, params.from),
  ),
  clipping: onStep((step, { pass }) => clippingView(step, pass)),
  settings: (run) => settingRows(run.info.config ?? {}),
};

/** Keeps runs open, and answers questions about them. */
export class RunService {
  private readonly runs = new Map<string, Run>();

  /** Brings up to date the runs inside `folders` and those at `paths`, and lets go of all others. */
  async poll(folders: readonly string[], paths: readonly string[]): Promise<RunEntry[]> {
    const entries: RunEntry[] = [];
    const wanted = new Set(paths);
    for (const folder of folders) {
      try {
        for (const path of runsIn(folder)) wanted.add(path);
      } catch (error) {
        entries.push({ path: folder, error: describeError(error) });
      }
    }
    for (const path of this.runs.keys()) if (!wanted.has(path)) this.runs.delete(path);
    for (const path of wanted) {
      try {
        await this.runs.get(path)?.refresh();
        entries.push({ path, summary: summarise(await this.open(path)) });
      } catch (error) {
        this.runs.delete(path);
        entries.push({ path, error: describeError(error) });
      }
    }
    return entries;
  }

  async query<M extends keyof RunQueries>(
    path: string,
    method: M,
    params: Params<M>,
  ): Promise<Result<M>> {
    return ANSWERS[method](await this.open(path), params);
  }

  private async open(path: string): Promise<Run> {
    const run = this.runs.get(path) ?? (await openRun(path));
    this.runs.set(path, run);
    return run;
  }
}

export type ServiceCall = { readonly id: number } & (
  | {
      readonly kind: 'poll';
      readonly folders: readonly string[];
      readonly paths: readonly string[];
    }
  | {
      readonly kind: 'query';
      readonly path: string;
      readonly method: keyof RunQueries;
      readonly params: Params<keyof RunQueries>;
    }
);
