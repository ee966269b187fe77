// The names in a run folder. docs/run-format.md is the specification.

import { join } from 'node:path';

export const FORMAT = 'rollscope';
export const FORMAT_VERSION = 1;

/** Relative to the workspace, or on the command line to the current folder. */
export const DEFAULT_RUNS_FOLDER = '.rollscope/runs';

export const RUN_FILE = 'run.json';
export const VOCAB_FILE = 'vocab.json';
export const ATTEMPTS_FOLDER = 'attempts';
export const CHECKPOINTS_FOLDER = 'checkpoints';
/** In each checkpoint. */
export const CHECKSUMS_FILE = 'SHA256SUMS';
/** What a trainer started from the editor printed, which is where a native crash shows. */
export const CONSOLE_FILE = 'console.txt';

/** The examples or pairs that a run made for itself. */
export const SYNTHETIC_FILE = 'synthetic.jsonl';
/** In a folder of runs that one sweep started. */
export const SWEEP_FILE = 'sweep.json';

/** For a run that a config's command records. It has a heartbeat and a stop file, as an attempt has. */
export const LAUNCH_FOLDER = 'launch';
export const LAUNCH_FILE = 'launch.json';

export const ATTEMPT_FILE = 'attempt.json';
export const HEARTBEAT_FILE = 'heartbeat.json';
export const METRICS_FILE = 'metrics.jsonl';
export const LOG_FILE = 'log.txt';
export const STOP_FILE = 'stop';
export const STEPS_FOLDER = 'steps';
/** The names of the step files that the Python recorder has written. */
export const STEP_LIST_FILE = 'steps.txt';

/** What a user's data is called, where a split or a metric would name a task. */
export const OWN_DATA = 'data';

export function attemptFolder(run: string, attempt: number): string {
  return join(run, ATTEMPTS_FOLDER, String(attempt));
}

export function paddedStep(step: number): string {
  return String(step).padStart(6, '0');
}

export function stepFileName(step: number, split: string, writer: number): string {
  return `${paddedStep(step)}.${split}.${writer}.safetensors`;
}

export function parseStepFileName(
  name: string,
): { step: number; split: string; writer: number } | undefined {
  const match = /^(\d+)\.(train|eval-.+)\.(\d+)\.safetensors$/.exec(name);
  return match ? { step: Number(match[1]), split: match[2], writer: Number(match[3]) } : undefined;
}

/** Fit to be a folder's name on any system. */
export function safeName(name: string): string {
  const safe = Array.from(name.replace(/[^\p{L}\p{N}_-]+/gu, '-'))
    .slice(0, 48)
    .join('');
  return safe.replace(/^-+|-+$/g, '') || 'run';
}

/** A new run's folder name, which sorts by name and then by local time. */
export function runFolderName(name: string, now: Date): string {
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000);
  const stamp = local.toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  return `${safeName(name)}-${stamp}`;
}
