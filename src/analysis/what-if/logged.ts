import { valueAt, type Series } from '../../run/metrics';
import type { Run } from '../../run/run';
import { lastStepOf, type Step } from '../../run/step';

/**
 * What the trainer logged for a step's updates. TRL counts a step for each, and logs the mean of all
 * since its last line. That is a figure of this step only where those lines begin and end with it.
 */
export function loggedFor(
  { info, metrics }: Run,
  series: Series | undefined,
  step: Step,
): number | undefined {
  const last = lastStepOf(step);
  if (!series || info.sources || !info.framework.startsWith('trl'))
    return valueAt(series, step.step);

  // A resume in the middle of a batch samples another for the updates that were left.
  if (info.attemptStarts.some((first) => first > step.step && first <= last)) return undefined;
  // Every line of training has a loss.
  const lines = metrics.series.get('loss')?.step ?? [];
  const start = info.attemptStarts.findLast((first) => first <= step.step) ?? 0;
  let before = Math.max(lines.findLast((line) => line < step.step) ?? 0, start - 1);
  if (before !== step.step - 1 || !lines.includes(last)) return undefined;
  let [total, updates] = [0, 0];
  for (const line of lines.filter((at) => at >= step.step && at <= last)) {
    // The reward is on the lines whose updates began a batch.
    const value = valueAt(series, line);
    if (value !== undefined)
      [total, updates] = [total + value * (line - before), updates + line - before];
    before = line;
  }
  return updates > 0 ? total / updates : undefined;
}
