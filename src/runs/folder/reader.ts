import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describeError, fileError } from '../io/errors';
import { listFolder } from '../io/files';
import { asString, isCount, isObject, readJsonObject, type JsonObject } from '../io/json';
import { MAX_SERIES, Metrics } from '../metrics';
import type { Run, RunInfo } from '../run';
import type { Step } from '../step';
import { attemptNumbers, readAttempt, type Attempt } from './attempt';
import { Liveness } from './heartbeat';
import * as layout from './layout';
import { MetricsFile } from './metrics-file';
import { readStepFiles } from './step-reader';
import { sweepIsGoing } from './sweep';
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

interface RunFile {
  readonly name: string;
  /** What a sweep planned. The settings stand until the run has an attempt of its own. */
  readonly sweep: JsonObject | undefined;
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

interface FoundAttempt extends Attempt {
  readonly folder: string;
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
  private stepFileCount = 0;
  private liveness: Liveness | undefined;
  private vocabulary: Vocabulary | undefined;

  constructor(private readonly folder: string) {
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

  readStep(step: number, split: string): Promise<Step | undefined> {
    return new Promise((resolve) => {
      const paths = this.steps.get(split)?.get(step);
      if (!this.vocabulary || this.vocabulary.notice) {
        this.vocabulary = new Vocabulary(join(this.folder, layout.VOCAB_FILE));
      }
      resolve(paths && readStepFiles(step, split, paths, this.vocabulary));
    });
  }

  private async readChanges(): Promise<boolean> {
    const header = readRunFile(this.folder);
    const notices: string[] = [];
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
    this.info = this.describe(header, attempts, alive, notices);
    return restart || grew || newSteps || JSON.stringify(this.info) !== before;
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

    const countBefore = this.stepFileCount;
    this.steps = new Map();
    this.stepFileCount = 0;
    let supersededFrom = Infinity;
    for (const { folder, first_step } of attempts.toReversed()) {
      for (const { step, split, path } of stepFilesIn(folder)) {
        if (step >= supersededFrom) continue;
        const steps = this.steps.get(split) ?? new Map<number, string[]>();
        this.steps.set(split, steps.set(step, [...(steps.get(step) ?? []), path]));
        this.stepFileCount++;
      }
      supersededFrom = Math.min(supersededFrom, first_step);
    }
    return this.stepFileCount !== countBefore;
  }

  private describe(
    { name, sweep }: RunFile,
    attempts: readonly FoundAttempt[],
    alive: boolean,
    notices: string[],
  ): RunInfo {
    const last = attempts.at(-1);
    const planned = !last && isObject(sweep?.config) ? sweep.config : undefined;
    const refusal = planned && asString(sweep?.error);
    const unstarted =
      planned && (refusal ? 'failed' : sweepIsGoing(dirname(this.folder)) ? 'queued' : 'stopped');
    const fileIfThere = (file: string): string | undefined =>
      last && existsSync(join(last.folder, file)) ? join(last.folder, file) : undefined;
    return {
      path: this.folder,
      format: layout.FORMAT,
      framework: 'rollscope',
      name,
      status: last?.end?.status ?? unstarted ?? (alive ? 'running' : 'interrupted'),
      stopping: alive && fileIfThere(layout.STOP_FILE) !== undefined,
      error: last?.end?.error ?? refusal,
      algorithm: last?.algorithm ?? asString(planned?.preset),
      engine: last?.engine,
      engineNote: last?.engine_note,
      totalSteps: last?.total_steps,
      config: last?.config ?? planned,
      configPath: last?.config_path ?? asString(sweep?.config_path),
      sweep: sweep && {
        folder: dirname(this.folder),
        name: String(sweep.name),
        variant: String(sweep.variant),
        place: Number(sweep.place),
      },
      gitCommit: last?.git_commit,
      startTime: attempts.at(0)?.start_time,
      attemptStarts: attempts.map((attempt) => attempt.first_step),
      logPath: fileIfThere(layout.LOG_FILE),
      notices: [...(last?.warnings ?? []), ...notices],
    };
  }
}

/** By step, then by writer. */
function stepFilesIn(attempt: string): { step: number; split: string; path: string }[] {
  const folder = join(attempt, layout.STEPS_FOLDER);
  return listFolder(folder)
    .flatMap((name) => {
      const parsed = layout.parseStepFileName(name);
      return parsed ? [{ ...parsed, path: join(folder, name) }] : [];
    })
    .sort((a, b) => a.step - b.step || a.writer - b.writer);
}
