import { frameworkOf, trainerOf, type Identifiable } from '../frameworks';
import { meaningOf } from '../frameworks/names';
import { InputError } from '../platform/errors';
import { Metrics } from '../run/metrics';
import { recentStep } from '../run/recent-steps';
import type { Run, RunInfo, Skim, StoredSettings } from '../run/run';
import type { Step } from '../run/step';
import { addDerivedCurves, RolloutCurves } from './derived-curves';
import { chainsOf, joinMetrics } from './joining/joined-metrics';
import { JoinedRollouts } from './joining/joined-rollouts';
import { logsOf, type RunFiles } from './joining/run-files';
import { describeRun, loggedConfig } from './joining/run-info';

/** A run counts as live for this long after a new record, or for the duration of three steps. */
const GROWING_SECONDS = 120;

let revisions = 0;

/** Another trainer's run, joined from the files that it left. */
export class ImportedRun implements Run {
  info!: RunInfo;
  stored!: StoredSettings;
  metrics = new Metrics();
  revision = 0;

  private seen = '';
  private logged = this.metrics;
  private asLogged!: Identifiable;
  /** No reward curve was logged, so one is derived from the rollouts. */
  private needsCurves = false;
  private rollouts = new JoinedRollouts([], {}, []);
  private readonly curves = new RolloutCurves();

  /** `findFiles` refreshes the files, and returns the files that now belong to the run. */
  constructor(
    private readonly path: string,
    private runFiles: RunFiles,
    private readonly findFiles: (known: RunFiles) => Promise<RunFiles>,
  ) {
    this.adopt(runFiles);
  }

  async refresh(): Promise<void> {
    this.adopt(await this.findFiles(this.runFiles));
  }

  /** For a caller that has just searched the folder itself. */
  adopt(runFiles: RunFiles): void {
    this.runFiles = runFiles;
    if (logsOf(runFiles).length === 0) throw new InputError(runFiles[0].failure);
    const seen = [...runFiles.map((file) => file.revision), this.isGrowing()].join();
    if (seen === this.seen) return;
    this.seen = seen;

    const chains = chainsOf(runFiles);
    const joined = { runFiles, chains, ...joinMetrics(chains) };
    this.logged = joined.metrics;
    this.stored = { configs: [loggedConfig(joined) ?? {}] };
    this.info = describeRun(this.path, joined, this.isGrowing());
    // The trainer is identified from the logged curves only.
    this.asLogged = { info: this.info, metrics: this.logged, revision: 0 };
    const { vocabulary } = trainerOf(this.asLogged);
    const meanings = [...this.logged.series.keys()].flatMap(
      (name) => meaningOf(name, vocabulary) ?? [],
    );
    const rewardFunctions = meanings.flatMap(({ concept, of }) =>
      concept === 'reward-part' ? (of ?? []) : [],
    );
    this.needsCurves = !meanings.some(({ concept }) => concept === 'reward');
    this.rollouts = new JoinedRollouts(runFiles, this.info.config ?? {}, rewardFunctions);
    this.publish();
  }

  async deriveCurves(budgetMs: number): Promise<boolean> {
    const found =
      this.needsCurves &&
      (await this.curves.update(
        this.rollouts,
        (step, split) => this.readStep(step, split),
        budgetMs,
      ));
    if (found) this.publish();
    return found;
  }

  rolloutSteps(): ReadonlyMap<string, readonly number[]> {
    return this.rollouts.steps();
  }

  readStep(step: number, split: string, skim?: Skim): Promise<Step | undefined> {
    const { rollouts } = this;
    return skim === undefined
      ? recentStep(this, rollouts.identityOf(step, split), () => rollouts.read(step, split))
      : rollouts.read(step, split, skim);
  }

  private isGrowing(): boolean {
    const [before, last] = this.logged.times.value.slice(-2);
    const patience = Math.max(GROWING_SECONDS, 3 * (last - before) || 0);
    return this.runFiles.some(({ grewAt }) => Date.now() / 1000 - grewAt < patience);
  }

  private publish(): void {
    const derived = new Metrics();
    if (this.needsCurves) this.curves.addTo(derived, this.rollouts);
    addDerivedCurves(derived, this.logged, frameworkOf(this.asLogged));
    this.metrics = this.logged;
    if (derived.records > 0) {
      derived.records = 0;
      derived.absorb(this.logged);
      this.metrics = derived;
    }
    this.revision = ++revisions;
  }
}
