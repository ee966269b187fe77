// What every source of data becomes. Views ask a Run what it has, and show that.

import type { Metrics } from './metrics';
import type { Step } from './step';

export type RunStatus = 'running' | 'finished' | 'stopped' | 'failed' | 'interrupted';

export interface RunInfo {
  readonly path: string;
  readonly format: string;
  readonly name: string;
  readonly status: RunStatus;
  /** A stop has been asked for, and the trainer has not ended yet. */
  readonly stopping: boolean;
  /** Why a failed run failed. */
  readonly error?: string | undefined;
  readonly algorithm?: string | undefined;
  readonly engine?: string | undefined;
  /** Why the engine is not the native one. */
  readonly engineNote?: string | undefined;
  readonly totalSteps?: number | undefined;
  /** The resolved settings. */
  readonly config?: Readonly<Record<string, unknown>> | undefined;
  readonly configPath?: string | undefined;
  readonly gitCommit?: string | undefined;
  /** Seconds since 1970. */
  readonly startTime?: number | undefined;
  /** The first step of each start or resume. */
  readonly attemptStarts: readonly number[];
  readonly logPath?: string | undefined;
  /** What was damaged or skipped in reading. */
  readonly notices: readonly string[];
}

export const TRAIN_SPLIT = 'train';

export interface Run {
  readonly info: RunInfo;
  readonly metrics: Metrics;
  /** Goes up whenever `refresh` finds a change. */
  readonly revision: number;
  /** Reads what was written since the last call. */
  refresh(): Promise<void>;
  /** For each split (`train` or `eval-NAME`), the steps that have rollouts, in order. */
  rolloutSteps(): ReadonlyMap<string, readonly number[]>;
  readStep(step: number, split: string): Promise<Step | undefined>;
}
