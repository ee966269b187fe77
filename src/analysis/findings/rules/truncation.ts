import { formatShare } from '../../../shared/format';
import type { Rule } from '../finding';
import { names } from '../trend';

export const truncation: Rule = {
  id: 'truncation',
  title: 'Responses are cut at the cap',
  threshold: 0.25,
  causes: ['reward-hacking'],
  check({ trends, threshold }) {
    const truncated = trends.get('truncated');
    const cut = truncated?.lately((share) => share >= threshold);
    if (!truncated || !cut) return undefined;
    const isFalling =
      truncated.exceeds(truncated.peak, truncated.end) &&
      truncated.end.mean < 0.8 * truncated.peak.mean;
    return {
      severity: isFalling ? 'note' : cut.mean >= 0.9 ? 'critical' : 'warning',
      steps: cut.steps,
      message: `${formatShare(cut.mean)} of responses reach the length cap, and are scored unfinished.${isFalling ? ' Training is bringing that down.' : ''}`,
      evidence: { series: names(truncated, trends.get('length')), query: 'truncated' },
      remedy: 'cap',
    };
  },
};
