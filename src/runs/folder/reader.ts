import { existsSync, statSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import { atPath, describeError, fileError } from '../io/errors';
import { listFolder } from '../io/files';
import { asString, isCount, isObject, readJsonObject } from '../io/json';
import { MAX_SERIES, Metrics } from '../metrics';
import { recentStep } from '../recent-steps';
import type { Run, RunInfo } from '../run';
import type { Step } from '../step';
import { launchFolder, readLaunch, type Launch } from '../launch/record';
import { attemptNumbers, readAttempt, samplingNotices } from './attempt';
import { Liveness } from './heartbeat';
import * as layout from './layout';
import { MetricsFile } from './metrics-file';
import { describeFolder, type FoundAttempt, type RunFile } from './run-info';
import { readStepFiles } from './step-reader';
import { Vocabulary } from './vocabulary';

/** Other programs write a run.json too. */
export function isRunFolder(folder: string): boolean {
  if (!existsSync(join(folder, layout.RUN_FILE))) return false;
  try {
    return (
      existsSync(join(folder, layout.ATTEMPTS_FOLDER)) ||
      readJsonObject(join(folder, layout.RUN_FILE)).format === layout.FORMAT
    );
  } catch {
    return false;
  }
}

/** Throws unless this release can read the folder. */
function readRunFile(folder: string): RunFile {
  const path = join(folder, layout.RUN_FILE);
  const { format, version, name, sweep } = readJsonObject(path);
  if (format !== layout.FORMAT || !isCount(version)) {
    throw fileError(
      path,
      `not a Rollscope run: it needs "format": "${layout.FORMAT}" and a whole "version"`,
    );
  }
  if (version > layout.FORMAT_VERSION) {
    throw fileError(
      path,
      `this run has format version ${version}, and this Rollscope reads up to ${layout.FORMAT_VERSION}. Update Rollscope to open it`,
    );
  }
  return { name: asString(name) ?? basename(folder), sweep: isObject(sweep) ? sweep : undefined };
}

/** Split → step → its writers' files. */
type StepIndex = Map<string, Map<number, string[]>>;

/** A run folder, live or not: a live one is a folder that is still growing. */
export class FolderRun implements Run {
  info: RunInfo;
  metrics = new Metrics();
  revision = 0;

  private attemptsSeen = '';
  private stepsSeen = '';
  private metricsFiles: MetricsFile[] = [];
  private steps: StepIndex = new Map();
  /** Changes when a step file comes or goes. */
  private stepFilesSeen = '';
  private samplingNotices: readonly string[] = [];
  private readonly launcher: Liveness;
  private liveness: Liveness | undefined;
  private vocabulary: Vocabulary | undefined;

  constructor(private readonly folder: string) {
    this.launcher = new Liveness(launchFolder(folder));
    this.info = {
      path: folder,
      format: layout.FORMAT,
      framework: 'rollscope',
      name: basename(folder),
      status: 'interrupted',
      stopping: false,
      attemptStarts: [],
      notices: [],
    };
  }

  async refresh(): Promise<void> {
    if (await this.readChanges()) this.revision++;
  }

  rolloutSteps(): ReadonlyMap<string, readonly number[]> {
    return new Map(
      [...this.steps].map(([split, steps]) => [split, [...steps.keys()].sort((a, b) => a - b)]),
    );
  }

  async readStep(step: number, split: string): Promise<Step | undefined> {
    const paths = this.steps.get(split)?.get(step);
    if (!paths) return undefined;
    if (!this.vocabulary || this.vocabulary.notice)
      this.vocabulary = new Vocabulary(join(this.folder, layout.VOCAB_FILE));
    const { vocabulary, samplingNotices: sampling } = this;
    const files = paths.map((path) => {
      const { size, mtimeMs } = atPath(path, () => statSync(path, { throwIfNoEntry: false })) ?? {};
      return [path, size, mtimeMs];
    });
    return recentStep(this, JSON.stringify([files, vocabulary.notice, sampling]), () => {
      const found = readStepFiles(step, split, paths, vocabulary);
      return Promise.resolve({ ...found, notices: [...found.notices, ...sampling] });
    });
  }

  private async readChanges(): Promise<boolean> {
    const header = readRunFile(this.folder);
    const notices: string[] = [];
    // Before the attempts: by the time that a command has ended, it has written them.
    const { launch, waiting } = this.readLaunch(notices);
    let attempts = this.readAttempts(notices);

    const seen = attempts.map((a) => [a.folder, a.first_step, a.start_time].join()).join();
    const restart = seen !== this.attemptsSeen || this.metricsFiles.some((f) => f.wasRewritten());
    this.attemptsSeen = seen;
    if (restart) await this.startOver(attempts);

    // In this order, a trainer that ends meanwhile is not taken for a killed one, and a run that
    // reads as ended has all its steps.
    const alive = !attempts.at(-1)?.end && this.liveness?.isAlive() === true;
    if (!alive && !attempts.at(-1)?.end) attempts = this.readAttempts([]).slice(0, attempts.length);
    const grew = (await this.metricsFiles.at(-1)?.readNew()) ?? false;
    const newSteps = this.indexSteps(attempts, restart || grew || alive);

    notices.push(
      ...this.metricsFiles.flatMap((f, i, all) => f.notices(alive && i === all.length - 1)),
    );
    if (this.metrics.overflowed)
      notices.push(`Series past the limit of ${MAX_SERIES} were left out.`);
    const before = JSON.stringify(this.info);
    const last = attempts.at(-1);
    this.samplingNotices = last ? samplingNotices(last) : [];
    const { folder, metrics } = this;
    this.info = describeFolder({
      folder,
      header,
      attempts,
      alive,
      launch,
      waiting,
      metrics,
      notices,
    });
    return restart || grew || newSteps || JSON.stringify(this.info) !== before;
  }

  /** `waiting` is whether its command is still going. */
  private readLaunch(notices: string[]): { launch?: Launch | undefined; waiting: boolean } {
    try {
      const alive = this.launcher.isAlive();
      const launch = readLaunch(this.folder);
      return { launch, waiting: alive && launch?.end === undefined };
    } catch (error) {
      notices.push(`${describeError(error)}. The command of this run is unknown.`);
      return { waiting: false };
    }
  }

  private readAttempts(notices: string[]): FoundAttempt[] {
    return attemptNumbers(this.folder).flatMap((number) => {
      const folder = layout.attemptFolder(this.folder, number);
      try {
        return [{ ...readAttempt(folder), folder }];
      } catch (error) {
        // Its steps are still good. It supersedes the attempts before it from the first that it has.
        notices.push(`${describeError(error)}. The settings of attempt ${number} are unknown.`);
        const first = stepFilesIn(folder).at(0);
        return first ? [{ first_step: first.step, folder }] : [];
      }
    });
  }

  private async startOver(attempts: readonly FoundAttempt[]): Promise<void> {
    const metrics = new Metrics();
    const files: MetricsFile[] = [];
    for (const { folder, first_step } of attempts) {
      metrics.supersedeFrom(first_step);
      files.push(new MetricsFile(join(folder, layout.METRICS_FILE), metrics));
      await files.at(-1)?.readNew();
    }
    metrics.compact();
    [this.metrics, this.metricsFiles] = [metrics, files];
    const last = attempts.at(-1);
    this.liveness = last && new Liveness(last.folder);
    this.vocabulary = undefined;
  }

  /** Lists the step files if they may have changed. Returns whether they did. */
  private indexSteps(attempts: readonly FoundAttempt[], expectChange: boolean): boolean {
    const seen = attempts
      .map((a) => statSync(join(a.folder, layout.STEPS_FOLDER), { throwIfNoEntry: false })?.mtimeMs)
      .join();
    if (!expectChange && seen === this.stepsSeen) return false;
    this.stepsSeen = seen;

    this.steps = new Map();
    let [count, sum] = [0, 0];
    let supersededFrom = Infinity;
    for (const { folder, first_step } of attempts.toReversed()) {
      for (const { step, split, path } of stepFilesIn(folder)) {
        if (step >= supersededFrom) continue;
        const steps = this.steps.get(split) ?? new Map<number, string[]>();
        this.steps.set(split, steps.set(step, [...(steps.get(step) ?? []), path]));
        [count, sum] = [count + 1, sum + step];
      }
      supersededFrom = Math.min(supersededFrom, first_step);
    }
    const before = this.stepFilesSeen;
    this.stepFilesSeen = `${count} ${sum}`;
    return this.stepFilesSeen !== before;
  }
}

/** By step, then by writer. */
function stepFilesIn(attempt: string): { step: number; split: string; path: string }[] {
  const folder = join(attempt, layout.STEPS_FOLDER);
  return listFolder(folder)
    .flatMap((name) => {
      const parsed = layout.parseStepFileName(name);
      return parsed
        ? [
            {
              step: parsed.step,
              split: parsed.split,
              writer: parsed.writer,
              path: folder + sep + name,
            },
          ]
        : [];
    })
    .sort((a, b) => a.step - b.step || a.writer - b.writer);
}
