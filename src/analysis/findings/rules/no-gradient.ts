import { formatShare } from '../../../shared/format';
import type { Rule } from '../finding';
import { names, shareOf } from '../trend';

export const noGradient: Rule = {
  id: 'no-gradient',
  title: 'No gradient',
  threshold: 0.4,
  causes: ['truncation', 'reward-stuck', 'equal-rewards'],
  check({ trends, threshold }) {
    const norm = trends.get('gradient-norm');
    const loss = trends.get('loss');
    const none = norm?.lately((value) => value === 0, threshold);
    if (norm && none) {
      const share = shareOf(none.values, (value) => value === 0);
      const harmless = trends.isSolved || (trends.hasGained && share < 0.9);
      return {
        severity: harmless ? 'note' : share === 1 ? 'critical' : 'warning',
        steps: none.steps,
        message: `The gradient is 0 on ${formatShare(share)} of steps. ${harmless ? 'The run has learned, and the responses in a group now often get equal rewards.' : 'Those steps change nothing.'}`,
        evidence: { series: names(norm, loss) },
        remedy: trends.reward ? 'groups' : undefined,
      };
    }
    const zero = loss?.lately((value) => Math.abs(value) < 1e-7);
    if (!norm || !zero || !trends.reward || trends.hasNoSignal) return undefined;
    return {
      title: 'The loss is 0',
      severity: 'note',
      steps: zero.steps,
      message:
        'The loss is 0, but the gradient is not. That is normal while the ratio is near 1, since the advantages of a group sum to 0.',
      evidence: { series: names(loss, norm) },
    };
  },
};
