import { formatCount, formatNumber } from '../../../shared/format';
import type { Rule } from '../finding';
import { median } from '../trend';

/** The number of earlier points that a spike is compared with. */
const HISTORY = 20;
/** In nats. A spike that stays below this KL is harmless. */
const SMALLEST = 0.1;

export const klSpike: Rule = {
  id: 'kl-spike',
  title: 'KL spikes',
  threshold: 10,
  causes: ['excess-clipping', 'rollout-mismatch'],
  check({ trends, threshold }) {
    const kl = trends.get('kl-reference');
    if (!kl) return undefined;
    let worst: { from: number; count: number; usual: number } | undefined;
    for (let from = HISTORY; from < kl.length; from++) {
      if (kl.value[from] < SMALLEST || kl.value[from] < 2 * kl.value[from - 1]) continue;
      const before = kl.value.slice(from - HISTORY, from);
      // Compare with the higher of the long-term and the recent median, so that a steady climb is not a spike.
      const usual = Math.max(median(before), median(before.slice(-5)));
      const spread = median(before.map((value) => Math.abs(value - median(before))));
      let count = 0;
      while (
        kl.value[from + count] >
        Math.max(threshold * usual, usual + 3 * threshold * spread, SMALLEST)
      )
        count++;
      if (count > (worst?.count ?? 0)) worst = { from, count, usual };
    }
    if (!worst) return undefined;
    const spike = kl.stretch(worst.from, worst.count);
    const passed = worst.count < 3;
    return {
      severity: passed ? 'note' : 'warning',
      steps: spike.steps,
      message: `The KL to the reference jumped from about ${formatNumber(worst.usual)} to ${formatNumber(spike.mean)}, for ${formatCount(worst.count, 'logged step')}.${passed ? ' A few low-probability tokens can cause such a spike.' : ''}`,
      evidence: { series: [kl.name], step: spike.steps[0], measure: 'kl' },
      remedy: 'kl',
    };
  },
};
