import { formatNumber } from '../../../shared/format';
import type { Rule } from '../finding';
import { median, names } from '../trend';

export const weightVariance: Rule = {
  id: 'weight-variance',
  title: 'Importance weights vary widely',
  threshold: 10,
  check({ trends, threshold }) {
    const variance = trends.get('weight-variance');
    const high = variance?.lately((value) => value > threshold);
    if (!variance || !high) return undefined;
    return {
      // When the task is nearly solved, the large weights belong to rollouts with zero advantage.
      severity: trends.isSolved ? 'note' : 'warning',
      steps: high.steps,
      message: `The variance of sampling weight times ratio is about ${formatNumber(median(high.values))}, so a few rollouts can dominate an update.`,
      evidence: {
        series: names(variance, trends.get('effective-sample')),
        query: 'sampling_weight>10',
      },
      remedy: 'sampler',
    };
  },
};
