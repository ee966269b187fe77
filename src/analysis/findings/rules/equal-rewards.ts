import { formatShare } from '../../../shared/format';
import type { Rule } from '../finding';
import { names, shareOf } from '../trend';

export const equalRewards: Rule = {
  id: 'equal-rewards',
  title: 'Groups have equal rewards',
  threshold: 0.5,
  causes: ['truncation', 'entropy-collapse', 'reward-stuck', 'reward-collapse', 'reward-hacking'],
  check({ trends, threshold }) {
    if (trends.setting('filter_groups') === true) return undefined;
    // verl does not log the share of equal-reward groups, but if a step's max advantage is 0, all its groups have equal rewards.
    const share = trends.get('equal-rewards');
    const largest = trends.get('advantage-max');
    const equal = share
      ? share.lately((value) => value >= threshold)
      : largest?.lately((value) => value === 0, threshold);
    if (!equal) return undefined;
    const how = share
      ? `In ${formatShare(equal.mean)} of groups, all responses get`
      : `In ${formatShare(shareOf(equal.values, (value) => value === 0))} of steps, all responses in each group get`;
    const accuracy = trends.get('accuracy');
    const kind = trends.isSolved
      ? ' In most groups every response is correct: the task is solved, and sampling these groups wastes compute.'
      : accuracy && accuracy.end.mean < 0.25
        ? ' In most groups every response is wrong.'
        : '';
    const harmless =
      trends.isSolved ||
      trends.isGaining ||
      (trends.hasGained && share !== undefined && equal.mean < 0.9);
    return {
      severity: harmless ? 'note' : 'warning',
      steps: equal.steps,
      message: `${how} the same reward, so their advantage is 0.${kind}`,
      evidence: { series: names(share ?? largest, trends.reward) },
      remedy: 'groups',
    };
  },
};
