import type { Overview, RunSummary } from '../../src/protocol';
import { indexAtOrBefore } from '../run-state';
import { TRAIN } from './state';

export interface BatchAddress {
  readonly step: number;
  readonly split: string;
}

/**
 * The rollouts to show for a step. Held-out ones are not sampled at every step, and other trainers'
 * may be `sparse` too, so those are the latest so far. Before training, held-out ones are all there is.
 */
export function batchFor(
  { rolloutSteps }: Overview,
  step: number,
  wanted: string,
  sparse: boolean,
): BatchAddress | undefined {
  const preferred = rolloutSteps.filter(({ split }) => split === wanted);
  for (const { split, steps } of [...preferred, ...rolloutSteps]) {
    const at = indexAtOrBefore(steps, step);
    const mayLag = sparse || (split !== TRAIN && split === wanted);
    if (at >= 0 && (steps[at] === step || mayLag)) return { step: steps[at], split };
  }
  return undefined;
}

/** A step's files do not change, so a live run's new steps are no reason to read them again. */
export function batchVersion(run: RunSummary, { step }: BatchAddress): string {
  // Another trainer's files may come late, or be replaced at any time.
  const unfinished = run.origin !== 'own' || step >= (run.lastStep ?? 0);
  return [run.attemptStarts.join(), unfinished ? run.revision : ''].join('/');
}

/** The training rollouts that a step's updates took. One of TRL's batches serves several steps. */
export function trainedAt(run: RunSummary, overview: Overview, step: number): BatchAddress {
  const found = batchFor(overview, step, TRAIN, run.origin === 'recorded');
  return found?.split === TRAIN ? found : { step, split: TRAIN };
}
