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
    // verl logs no such share, but a step whose largest advantage is 0 has only such groups.
    const share = trends.get('equal-rewards');
    const largest = trends.get('advantage-max');
    const equal = share
      ? share.lately((value) => value >= threshold)
      : largest?.lately((value) => value === 0, threshold);
    if (!equal) return undefined;
    const how = share
      ? `${formatShare(equal.mean)} of groups give`
      : `In ${formatShare(shareOf(equal.values, (value) => value === 0))} of steps, every group gives`;
    const accuracy = trends.get('accuracy');
    const kind = trends.isSolved
      ? ' They are mostly all right: the task is solved, and sampling them is wasted.'
      : accuracy && accuracy.end.mean < 0.25
        ? ' They are mostly all wrong.'
        : '';
    const harmless =
      trends.isSolved ||
      trends.isGaining ||
      (trends.hasGained && share !== undefined && equal.mean < 0.9);
    return {
      severity: harmless ? 'note' : 'warning',
      steps: equal.steps,
      message: `${how} all responses one reward, and so no advantage.${kind}`,
      evidence: { series: names(share ?? largest, trends.reward) },
      remedy: 'groups',
    };
  },
};
