import { formatNumber } from '../../../shared/format';
import type { Rule } from '../finding';

export const lengthCollapse: Rule = {
  id: 'length-collapse',
  title: 'Responses shrank to almost nothing',
  threshold: 0.2,
  causes: ['reward-hacking', 'excess-clipping'],
  check({ trends, threshold }) {
    const length = trends.get('length', 'characters');
    const short = length?.lately((value) => value < threshold * length.start.mean);
    if (!length || !short) return undefined;
    // A length penalty raises the reward of a policy that gives up, so prefer held-out metrics to the reward.
    const judges = trends.heldOut.length > 0 ? trends.heldOut : [trends.reward ?? []].flat();
    if (judges.length === 0 || judges.some(({ start, end }) => end.mean > start.mean))
      return undefined;
    const [{ name, start, end }] = judges;
    return {
      severity: 'warning',
      steps: short.steps,
      message: `Mean length fell from ${formatNumber(length.start.mean)} to ${formatNumber(length.end.mean)}, while ${name} went from ${formatNumber(start.mean)} to ${formatNumber(end.mean)}.`,
      evidence: { series: [length.name, name], growth: [length.start.steps, length.end.steps] },
      remedy: 'reward',
    };
  },
};
