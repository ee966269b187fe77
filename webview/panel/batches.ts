import type { Overview, RunSummary } from '../../src/protocol';
import { indexAtOrBefore } from '../run-state';
import { TRAIN } from './state';

export interface BatchAddress {
  readonly step: number;
  readonly split: string;
}

/**
 * The rollouts to show for a step. Held-out ones are not sampled at every step, so those are the
 * latest so far; and before training begins, they are all that there is.
 */
export function batchFor(
  { rolloutSteps }: Overview,
  step: number,
  wanted: string,
): BatchAddress | undefined {
  const preferred = rolloutSteps.filter(({ split }) => split === wanted);
  for (const { split, steps } of [...preferred, ...rolloutSteps]) {
    const at = indexAtOrBefore(steps, step);
    const stale = split === TRAIN || split !== wanted;
    if (at >= 0 && (steps[at] === step || !stale)) return { step: steps[at], split };
  }
  return undefined;
}

/** A step's files do not change, so a live run's new steps are no reason to read them again. */
export function batchVersion(run: RunSummary, { step }: BatchAddress): string {
  const unfinished = step >= (run.lastStep ?? 0);
  return [run.attemptStarts.join(), unfinished ? run.revision : ''].join('/');
}
