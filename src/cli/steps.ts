// The split and the steps that --split and --step name.
import { fileError } from '../platform/errors';
import { TRAIN_SPLIT, type Run } from '../run/run';
import { formatCount } from '../shared/format';

/** A run that has only held-out rollouts gives those. */
export function splitToRead(run: Run, path: string, wanted: string | undefined): string {
  const splits = [...run.rolloutSteps().keys()];
  if (wanted === undefined)
    return splits.length === 1 && run.info.sources ? splits[0] : TRAIN_SPLIT;
  const found =
    splits.find((split) => split === wanted) ??
    splits.find((split) => split.startsWith(`${wanted}-`));
  if (found === undefined)
    throw fileError(
      path,
      `there is no split "${wanted}". The run has ${splits.join(' and ') || 'no rollouts'}`,
    );
  return found;
}

export function stepsToRead(
  run: Run,
  path: string,
  split: string,
  wanted: number | undefined,
): readonly number[] {
  const steps = run.rolloutSteps().get(split) ?? [];
  if (wanted === undefined) return steps;
  if (steps.includes(wanted)) return [wanted];
  const available =
    steps.length > 0
      ? `It has ${formatCount(steps.length, 'step')}, from ${steps[0]} to ${steps[steps.length - 1]}`
      : 'It has none';
  throw fileError(
    path,
    `step ${wanted} has no ${split === TRAIN_SPLIT ? 'training' : split} rollouts. ${available}`,
  );
}
