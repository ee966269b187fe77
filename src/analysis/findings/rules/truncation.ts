import { formatShare } from '../../../shared/format';
import type { Rule } from '../finding';
import { names } from '../trend';

export const truncation: Rule = {
  id: 'truncation',
  title: 'Responses are truncated',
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
      message: `${formatShare(cut.mean)} of responses reach the max response length, and are scored unfinished.${isFalling ? ' This share is falling as training goes on.' : ''}`,
      evidence: { series: names(truncated, trends.get('length')), query: 'truncated' },
      remedy: 'cap',
    };
  },
};
