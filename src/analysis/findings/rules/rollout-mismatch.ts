import { formatNumber } from '../../../shared/format';
import type { Rule } from '../finding';

export const rolloutMismatch: Rule = {
  id: 'rollout-mismatch',
  title: 'The sampler and the trainer disagree',
  threshold: 0.01,
  check({ trends, threshold }) {
    // The log-prob gap is several times the probability gap, because low-probability tokens dominate the log-prob gap.
    for (const [concept, limit] of [
      ['mismatch-probability', threshold],
      ['mismatch-log-prob', 10 * threshold],
    ] as const) {
      const gap = trends.get(concept);
      const wide = gap?.longest((value) => value > limit);
      if (!gap || !wide || wide.values.length < 5) continue;
      return {
        severity: 'warning',
        steps: wide.steps,
        message: `${gap.name} is ${formatNumber(wide.mean)}, above ${formatNumber(limit)}. The rollouts do not come from the policy that is being trained.`,
        evidence: { series: [gap.name], measure: 'mismatch' },
        remedy: 'mismatch',
      };
    }
    return undefined;
  },
};
