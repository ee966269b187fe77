import { formatNumber, formatSigned } from '../../../shared/format';
import type { Rule } from '../finding';
import { names } from '../trend';

export const lengthExplosion: Rule = {
  id: 'length-explosion',
  title: 'Responses get longer without more reward',
  threshold: 1.5,
  causes: ['reward-hacking', 'entropy-explosion'],
  check({ trends, threshold }) {
    const length = trends.get('length', 'characters');
    const reward = trends.reward;
    const long = length?.lately((value) => value > threshold * length.start.mean);
    if (!length || !long || !reward || !length.exceeds(long, length.start) || trends.hasGained)
      return undefined;
    // Do not warn if the reward rose, even when the gain is within noise.
    if (reward.end.mean - reward.start.mean > reward.noise / 2) return undefined;
    return {
      severity: 'warning',
      steps: long.steps,
      message: `Mean length grew from ${formatNumber(length.start.mean)} to ${formatNumber(length.end.mean)}, while reward went from ${formatSigned(reward.start.mean)} to ${formatSigned(reward.end.mean)}.`,
      evidence: { series: names(length, reward), growth: [length.start.steps, length.end.steps] },
      remedy: 'overlong',
    };
  },
};
