import { traitsOf } from '../formats';
import type { Log } from '../log';
import type { LogFile } from '../log-file';
import { homeOf } from './same-run';

/** The files of one run. */
export type RunFiles = readonly LogFile[];

export const logsOf = (runFiles: RunFiles): Log[] => runFiles.flatMap(({ log }) => log ?? []);

/** A console log with no steps yet still counts as a run. Rollouts, configs and damaged files are only parts of a run. */
const leads = ({ metrics, format, rollouts }: Log): boolean =>
  metrics.records > 0 || (rollouts.size === 0 && traitsOf(format).startsEmpty === true);

/** The logs that contain the run's curves. */
export const leadersOf = (runFiles: RunFiles): Log[] => logsOf(runFiles).filter(leads);

export const isRun = (runFiles: RunFiles): boolean => leadersOf(runFiles).length > 0;

export const isAtHomeIn = (folder: string, run: RunFiles): boolean =>
  leadersOf(run).some((log) => homeOf(log) === folder);

/** The one item with the lowest finite cost. A tie gives none, since a guess could join unrelated runs. */
export function soleBest<T>(items: readonly T[], cost: (item: T) => number): T | undefined {
  const costs = items.map(cost);
  const best = Math.min(...costs);
  const at = costs.indexOf(best);
  return Number.isFinite(best) && at === costs.lastIndexOf(best) ? items[at] : undefined;
}
