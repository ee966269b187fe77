import { dirname } from 'node:path';
import { conceptOf } from '../concepts';
import { frameworkOf, type Framework } from '../frameworks';
import { InputError } from '../io/errors';
import { MAX_SERIES, Metrics } from '../metrics';
import type { LogSource, Run, RunInfo } from '../run';
import type { Step } from '../step';
import { nameOf } from './address';
import { addMargin, RolloutCurves } from './derived-curves';
import { logsOf, type Family } from './grouping';
import { chainsOf, joinMetrics } from './joined-metrics';
import { JoinedRollouts } from './joined-rollouts';
import type { Log } from './log';

/** A run reads as growing for this long after a new record, or for three of its steps. */
const GROWING_SECONDS = 120;

/** For a log whose series do not say whose they are. */
const WRITERS: Readonly<Partial<Record<string, Framework>>> = {
  'verl-console': 'verl',
  'verl-dump': 'verl',
  'trl-completions': 'trl',
  'openrlhf-console': 'openrlhf',
};

let revisions = 0;

function sourcesOf(logs: readonly Log[]): LogSource[] {
  const sources = new Map<string, LogSource>();
  for (const { path, format, metrics } of logs) {
    const key = metrics.records > 0 ? path : `${format} ${dirname(path)}`;
    const files = (sources.get(key)?.files ?? 0) + 1;
    sources.set(key, { path: files > 1 ? dirname(path) : path, format, files });
  }
  return [...sources.values()];
}

function finite(
  values: readonly number[],
  pick: (...values: number[]) => number,
): number | undefined {
  const known = values.filter(Number.isFinite);
  return known.length > 0 ? known.reduce((a, b) => pick(a, b)) : undefined;
}

/** Another trainer's run, joined from the files that it left. */
export class ImportedRun implements Run {
  info!: RunInfo;
  metrics = new Metrics();
  revision = 0;

  private seen = '';
  private logged = this.metrics;
  private rollouts = new JoinedRollouts([], undefined, this.metrics);
  private readonly curves = new RolloutCurves();

  /** `findFiles` brings the files up to date, and gives those that are the run's now. */
  constructor(
    private readonly path: string,
    private family: Family,
    private readonly findFiles: (known: Family) => Promise<Family>,
  ) {
    this.adopt(family);
  }

  async refresh(): Promise<void> {
    this.adopt(await this.findFiles(this.family));
  }

  /** For a caller that has just searched the folder itself. */
  adopt(family: Family): void {
    this.family = family;
    const logs = logsOf(family);
    if (logs.length === 0) throw new InputError(family[0].failure);
    const seen = [...family.map((file) => file.revision), this.isGrowing()].join();
    if (seen === this.seen) return;
    this.seen = seen;

    const chains = chainsOf(family);
    const { metrics, numbered } = joinMetrics(chains);
    // The latest attempt of each logger, the most exact logger first.
    const latest = chains
      .toReversed()
      .map((chain) => chain.findLast((log) => log.metrics.records > 0) ?? chain[chain.length - 1]);
    const newestFirst = chains.flat().toReversed();
    // trainer_state.json has only a few of the settings.
    const configs = newestFirst.filter((log) => log.config);
    const config = (configs.find((log) => log.format !== 'trl-state') ?? configs.at(0))?.config;
    this.logged = metrics;
    this.rollouts = new JoinedRollouts(family, config, metrics);

    const main = latest.find((log) => log.metrics.records > 0) ?? latest[0];
    const reach = (log: Log): number =>
      log.numbered ? Infinity : (log.metrics.times.step.at(-1) ?? Infinity);
    const ending = chains
      .map((chain) => chain[chain.length - 1])
      .find((log) => log.ending && reach(log) >= (metrics.times.step.at(-1) ?? 0))?.ending;
    const growing = !ending && this.isGrowing();
    const named = frameworkOf(metrics.series.keys());

    this.info = {
      path: this.path,
      format: main.format,
      framework:
        named === 'other'
          ? (logs.map(({ format }) => WRITERS[format]).find(Boolean) ?? named)
          : named,
      name: nameOf(this.path, main.path, newestFirst.find((log) => log.name)?.name),
      status: ending?.status ?? 'unknown',
      stopping: false,
      error: ending?.error,
      totalSteps: numbered ? undefined : latest.find((log) => log.totalSteps)?.totalSteps,
      config,
      startTime: finite(
        logs.map((log) => log.metrics.times.value[0]),
        Math.min,
      ),
      lastRecordTime:
        finite(metrics.times.value.slice(-1), Math.max) ??
        finite(
          family.map((file) => file.lastRecordTime),
          Math.max,
        ),
      growing,
      attemptStarts: [metrics.times.step.at(0) ?? 0, ...metrics.restarts],
      logPath: newestFirst.find(
        (log) => log.format.endsWith('-console') && !log.path.endsWith('.gz'),
      )?.path,
      sources: sourcesOf(logs),
      notices: [
        ...family.flatMap((file) =>
          file.failure === undefined ? (file.log?.notices() ?? []) : `${file.failure}.`,
        ),
        ...(numbered
          ? [
              `${main.path}: its records have no step, and no progress bar could be matched to them, so they are numbered from 1.`,
            ]
          : []),
        ...logs.flatMap((log) =>
          !numbered && log.numbered && log.metrics.records > metrics.records
            ? `${log.path}: it has later records than the curves show. They have no step, so open it alone to see them.`
            : [],
        ),
        ...(logs.some((log) => log.metrics.overflowed)
          ? [`Series past the limit of ${MAX_SERIES} were left out.`]
          : []),
      ],
    };
    this.publish();
  }

  async deriveCurves(budgetMs: number): Promise<void> {
    if (this.needsCurves() && (await this.curves.update(this.rollouts, budgetMs))) this.publish();
  }

  rolloutSteps(): ReadonlyMap<string, readonly number[]> {
    return this.rollouts.steps();
  }

  readStep(step: number, split: string): Promise<Step | undefined> {
    return this.rollouts.read(step, split);
  }

  private needsCurves(): boolean {
    return ![...this.logged.series.keys()].some(
      (name) => conceptOf(name, this.info.framework) === 'reward',
    );
  }

  private isGrowing(): boolean {
    const [before, last] = this.logged.times.value.slice(-2);
    const patience = Math.max(GROWING_SECONDS, 3 * (last - before) || 0);
    return this.family.some(({ grewAt }) => Date.now() / 1000 - grewAt < patience);
  }

  private publish(): void {
    const derived = new Metrics();
    if (this.needsCurves()) this.curves.addTo(derived, this.rollouts);
    addMargin(derived, this.logged);
    this.metrics = this.logged;
    if (derived.records > 0) {
      derived.records = 0;
      derived.absorb(this.logged);
      this.metrics = derived;
    }
    this.revision = ++revisions;
  }
}
