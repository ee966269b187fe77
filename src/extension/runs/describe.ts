import { describeState, runKind } from '../../present/status';
import type { RunSummary } from '../../protocol';
import { formatDuration, formatSigned } from '../../shared/format';

/** `reward +0.61`, `38 s left` */
export function describeMetrics({ reward, secondsLeft }: RunSummary): string[] {
  return [
    ...(reward === undefined ? [] : [`reward ${formatSigned(reward)}`]),
    ...(secondsLeft === undefined ? [] : [`${formatDuration(secondsLeft)} left`]),
  ];
}

/** When one of our runs began, or when another trainer's last logged. */
export const timeOf = (run: RunSummary | undefined): number | undefined =>
  run?.lastRecordTime ?? run?.startTime;

/** The time alone for today. */
function describeTime(time: number): string {
  const then = new Date(time * 1000);
  const now = new Date();
  if (then.getFullYear() !== now.getFullYear())
    return then.toLocaleDateString(undefined, { dateStyle: 'medium' });
  const date =
    then.toDateString() === now.toDateString() ? {} : ({ month: 'short', day: 'numeric' } as const);
  return then.toLocaleString(undefined, { ...date, hour: '2-digit', minute: '2-digit' });
}

/** `verl · step 97/210 · 11:02` */
export function describeRun(run: RunSummary): string {
  const time = timeOf(run);
  return [run.sources && runKind(run), describeState(run), time !== undefined && describeTime(time)]
    .filter(Boolean)
    .join(' · ');
}

/** The runs of one sweep as it lists them. Any other mix stays as it is. */
export function inSweepOrder(runs: readonly RunSummary[]): RunSummary[] {
  const isOneSweep = runs.every(({ sweep }) => sweep && sweep.folder === runs[0].sweep?.folder);
  return runs.toSorted((a, b) => (isOneSweep ? (a.sweep?.place ?? 0) - (b.sweep?.place ?? 0) : 0));
}
