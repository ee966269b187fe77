import { formatNumber } from '../../../shared/format';
import type { Rule } from '../finding';
import { names } from '../trend';

export const samplingStarved: Rule = {
  id: 'sampling-starved',
  title: 'Dynamic sampling needs many rounds',
  threshold: 3,
  causes: ['truncation', 'reward-collapse', 'reward-stuck'],
  check({ trends, threshold }) {
    const rounds = trends.get('sampling-rounds');
    if (!rounds) return undefined;
    const most = Number(trends.setting('max_num_gen_batches'));
    const many = rounds.lately(
      (count) => count >= threshold * rounds.start.mean || (most > 1 && count >= most),
    );
    if (!many) return undefined;
    const learned = trends.isSolved || (!trends.get('accuracy') && trends.hasGained);
    return {
      severity: learned ? 'note' : 'warning',
      steps: many.steps,
      message: `A step needs ${formatNumber(many.mean, 2)} rounds of sampling to find groups whose rewards differ.${learned ? ' The policy has learned, so in most groups every response is probably correct.' : ''}`,
      evidence: { series: names(rounds, trends.get('accuracy')), query: '-used' },
      remedy: learned ? undefined : 'rounds',
    };
  },
};
