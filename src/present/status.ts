import type { Finding, RunStatus, RunSummary } from '../protocol';
import { formatProgress } from '../shared/format';

/** Codicons. */
const STATUS_ICONS: Readonly<Record<RunStatus, string>> = {
  queued: 'clock',
  running: 'pulse',
  finished: 'pass',
  stopped: 'debug-pause',
  interrupted: 'warning',
  failed: 'error',
  unknown: 'graph-line',
};

/** A log that is growing looks as a run that is going does. */
export const shownStatus = ({ growing, status }: RunSummary): RunStatus =>
  growing && status === 'unknown' ? 'running' : status;

export const statusIcon = (run: RunSummary | undefined): string =>
  STATUS_ICONS[run ? shownStatus(run) : 'failed'];

/** `running 42/80`. A log that does not say how it ended has only `step 42/80`. */
export function describeState(run: RunSummary): string {
  if (run.sweep && run.attemptStarts.length === 0)
    return run.status === 'stopped' ? 'not started' : run.status;
  if (run.command !== undefined && run.attemptStarts.length === 0 && !run.stopping)
    return run.status === 'running' ? 'starting' : run.status;
  const word = run.stopping
    ? 'stopping'
    : run.status !== 'unknown'
      ? run.status
      : run.growing
        ? 'growing'
        : 'step';
  return run.sources && run.lastStep === undefined
    ? word === 'step'
      ? 'no steps'
      : word
    : `${word} ${formatProgress(run)}`;
}

/** The algorithm of a run folder, or else who wrote the log. */
export function runKind({
  algorithm,
  trainerLabel,
  format,
  sources,
}: RunSummary): string | undefined {
  if (!sources) return algorithm?.toUpperCase();
  return trainerLabel ?? sources.find((source) => source.format === format)?.label;
}

export function sweepState(runs: readonly RunSummary[]): {
  going: boolean;
  finished: boolean;
  description: string;
} {
  const count = (...wanted: RunStatus[]): number =>
    runs.filter(({ status }) => wanted.includes(status)).length;
  const failed = count('failed') > 0 ? `, ${count('failed')} failed` : '';
  return {
    going: count('running', 'queued') > 0,
    finished: count('finished') === runs.length,
    description: `${count('finished')} of ${runs.length} runs finished${failed}`,
  };
}

/** Its warnings and critical findings. */
export const faultsOf = ({ findings }: RunSummary): Finding[] =>
  findings.filter(({ severity }) => severity !== 'note');
