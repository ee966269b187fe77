import { formatNumber } from '../../../shared/format';
import type { Rule } from '../finding';
import { names } from '../trend';

export const dpoChosenFalls: Rule = {
  id: 'dpo-chosen-falls',
  title: 'Chosen responses become less likely',
  check({ trends }) {
    const chosen = trends.get('chosen-log-prob');
    if (!chosen?.exceeds(chosen.start, chosen.end)) return undefined;
    const worse =
      trends.all('held-out-loss').some((loss) => loss.exceeds(loss.end, loss.start)) ||
      trends
        .all('held-out-accuracy')
        .some((accuracy) => accuracy.exceeds(accuracy.start, accuracy.end));
    return {
      severity: worse ? 'warning' : 'note',
      steps: [chosen.start.steps[1], chosen.end.steps[1]],
      message: `The log-prob of chosen responses fell from ${formatNumber(chosen.start.mean)} to ${formatNumber(chosen.end.mean)}. ${worse ? 'Held-out metrics got worse too.' : 'That is common, and harmless while the margin grows and held-out metrics do not get worse.'}`,
      evidence: { series: names(chosen, trends.get('rejected-log-prob'), trends.get('margin')) },
      remedy: 'beta',
    };
  },
};
