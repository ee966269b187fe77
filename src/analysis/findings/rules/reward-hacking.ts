import { formatNumber, formatSigned } from '../../../shared/format';
import type { Rule } from '../finding';
import { names } from '../trend';

/** A small validation set moves this much by chance. */
const SMALLEST_LOSS = 0.05;

export const rewardHacking: Rule = {
  id: 'reward-hacking',
  title: 'Reward rises while real quality falls',
  threshold: 0.2,
  check({ trends, threshold }) {
    const { reward } = trends;
    if (!reward?.exceeds(reward.end, reward.start)) return undefined;
    // Held-out reward comes from the same function, so it counts only where there is no accuracy.
    const accuracies = trends.all('accuracy', 'held-out-accuracy');
    const parts = trends.all('reward-part').filter(({ name }) => /accura|correct/i.test(name));
    for (const truth of [
      ...accuracies,
      ...parts,
      ...(accuracies.length === 0 ? trends.all('held-out-reward') : []),
    ]) {
      const { peak, end } = truth;
      const lost = peak.mean - end.mean;
      if (
        truth.length < 4 ||
        lost < Math.max(threshold * Math.abs(peak.mean), SMALLEST_LOSS) ||
        !truth.exceeds(peak, end)
      )
        continue;
      // A collapse takes the reward down with it.
      const then = reward.during(peak.steps);
      if (
        then.mean - reward.end.mean > 0.25 * (then.mean - reward.start.mean) &&
        reward.exceeds(then, reward.end)
      )
        continue;
      return {
        severity: 'critical',
        steps: [peak.steps[1], end.steps[1]],
        message: `Reward went from ${formatSigned(reward.start.mean)} to ${formatSigned(reward.end.mean)}, while ${truth.name} fell from ${formatNumber(peak.mean)} to ${formatNumber(end.mean)}. The policy has found something that the reward likes and the task does not.`,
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
