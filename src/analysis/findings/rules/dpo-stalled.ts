import { formatNumber, formatShare } from '../../../shared/format';
import type { Rule } from '../finding';
import { ENOUGH, names } from '../trend';

export const dpoStalled: Rule = {
  id: 'dpo-stalled',
  title: 'Preferences are not being learned',
  threshold: 0.7,
  causes: ['no-gradient'],
  check({ trends, info, threshold }) {
    const accuracy = trends.get('preference-accuracy');
    if (!accuracy || accuracy.length < 2 * ENOUGH || trends.lastStep < (info.totalSteps ?? 0) / 3)
      return undefined;
    const heldOut = trends.all('held-out-loss').find(({ length }) => length >= 4);
    const lowest = heldOut?.moments.reduce((best, moment) =>
      moment.mean < best.mean ? moment : best,
    );
    if (
      heldOut &&
      lowest &&
      heldOut.end.mean > 1.1 * lowest.mean &&
      heldOut.exceeds(heldOut.end, lowest)
    ) {
      return {
        severity: 'warning',
        steps: [lowest.steps[1], heldOut.end.steps[1]],
        message: `Validation loss rose from ${formatNumber(lowest.mean)} to ${formatNumber(heldOut.end.mean)}, so the model is overfitting its training pairs.`,
        evidence: { series: names(heldOut, accuracy) },
        remedy: 'preferences',
      };
    }
    const late = accuracy.last(Math.max(ENOUGH, accuracy.length >> 2));
    if (late.mean + (2 * accuracy.noise) / Math.sqrt(late.values.length) >= threshold)
      return undefined;
    const loss = trends.get('loss');
    const isLearning = loss?.exceeds(loss.start, loss.during(late.steps)) ?? false;
    return {
      severity: isLearning ? 'note' : 'warning',
      steps: late.steps,
      message: `Preference accuracy stays at ${formatShare(late.mean)}, under ${formatShare(threshold)}.${isLearning ? ' The loss has fallen, so the chosen and rejected responses may just be similar.' : ''}`,
      evidence: { series: names(accuracy, loss) },
      remedy: 'preferences',
    };
  },
};
