import { formatNumber, formatSigned } from '../../../shared/format';
import type { Rule } from '../finding';
import { names } from '../trend';

export const entropyExplosion: Rule = {
  id: 'entropy-explosion',
  title: 'Entropy explodes',
  threshold: 3,
  causes: ['excess-clipping', 'rollout-mismatch'],
  check({ trends, threshold }) {
    const entropy = trends.get('entropy');
    const reward = trends.reward;
    if (!entropy || !reward || entropy.start.mean <= 0) return undefined;
    const high = entropy.longest((value) => value > threshold * entropy.start.mean);
    if (!high || high.values.length < 5) return undefined;
    const after = reward.during(
      entropy.stretch(high.index + (high.values.length >> 1), high.values.length >> 1).steps,
    );
    if (reward.peak.index > after.index || !reward.exceeds(reward.peak, after)) return undefined;
    return {
      severity: 'critical',
      steps: high.steps,
      message: `Entropy rose from ${formatNumber(entropy.start.mean)} to ${formatNumber(entropy.peak.mean)} nats, while reward fell from ${formatSigned(reward.peak.mean)} to ${formatSigned(after.mean)}.`,
      evidence: { series: names(entropy, reward), measure: 'entropy' },
      remedy: 'entropy',
    };
  },
};
