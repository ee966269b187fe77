import { formatNumber, formatSigned } from '../../../shared/format';
import type { Rule } from '../finding';
import { atWorst, ENOUGH, names } from '../trend';

/** Accuracy on a small validation set moves this much by chance. */
const SMALLEST_LOSS = 0.05;
/** Accuracy rarely moves this much by chance, even on 30 problems. */
const PLAIN_LOSS = 0.3;

export const rewardHacking: Rule = {
  id: 'reward-hacking',
  title: 'Reward rises while real quality falls',
  threshold: 0.2,
  check({ trends, threshold }) {
    const { reward } = trends;
    if (!reward?.exceeds(reward.end, reward.start)) return undefined;
    // Held-out reward comes from the same reward function, so it is used only when no accuracy is logged.
    const accuracies = trends.all('accuracy', 'held-out-accuracy');
    for (const truth of [
      ...accuracies,
      ...trends.correctnessParts,
      ...(accuracies.length === 0 ? trends.all('held-out-reward') : []),
    ]) {
      const { peak } = truth;
      // With few evaluations, the drop itself inflates the noise estimate.
      const plain =
        truth.length < 2 * ENOUGH &&
        trends.all('held-out-accuracy').includes(truth) &&
        peak.mean - truth.last(2).mean >= Math.max(PLAIN_LOSS, peak.mean / 2);
      const end = plain ? truth.last(2) : truth.end;
      const lost = peak.mean - end.mean;
      if (
        truth.length < 4 ||
        lost < Math.max(threshold * Math.abs(peak.mean), SMALLEST_LOSS) ||
        !(plain || truth.exceeds(peak, end, atWorst(truth.noise, truth.length - 2)))
      )
        continue;
      // In a collapse, unlike in reward hacking, the reward falls too.
      const then = reward.during(peak.steps);
      if (
        then.mean - reward.end.mean > 0.25 * (then.mean - reward.start.mean) &&
        reward.exceeds(then, reward.end)
      )
        continue;
      return {
        severity: 'critical',
        steps: [peak.steps[1], end.steps[1]],
        message: `Reward went from ${formatSigned(reward.start.mean)} to ${formatSigned(reward.end.mean)}, while ${truth.name} fell from ${formatNumber(peak.mean)} to ${formatNumber(end.mean)}. This is reward hacking: the policy has found a way to raise the reward without doing the task better.`,
        evidence: {
          series: names(reward, truth),
          query: truth === trends.get('accuracy') ? 'wrong' : undefined,
          growth: [reward.start.steps, reward.end.steps],
        },
        remedy: 'reward',
      };
    }
    return undefined;
  },
};
