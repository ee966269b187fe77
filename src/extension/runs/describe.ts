import type { RunSummary } from '../../protocol';
import { formatDuration, formatProgress, formatSigned } from '../../shared/format';
import { statusWord } from '../../shared/status';

/** `running 42/80` */
export function describeState(run: RunSummary): string {
  return `${statusWord(run)} ${formatProgress(run)}`;
}

/** `reward +0.61`, `38 s left` */
export function describeFigures({ reward, secondsLeft }: RunSummary): string[] {
  return [
    ...(reward === undefined ? [] : [`reward ${formatSigned(reward)}`]),
    ...(secondsLeft === undefined ? [] : [`${formatDuration(secondsLeft)} left`]),
  ];
}

/** The time alone for a run of today. */
export function describeStart({ startTime }: RunSummary): string[] {
  if (startTime === undefined) return [];
  const start = new Date(startTime * 1000);
  const today = start.toDateString() === new Date().toDateString();
  const date = today ? {} : ({ month: 'short', day: 'numeric' } as const);
  return [start.toLocaleString(undefined, { ...date, hour: '2-digit', minute: '2-digit' })];
}
