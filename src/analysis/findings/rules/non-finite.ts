import { formatCount } from '../../../shared/format';
import type { Rule } from '../finding';

export const nonFinite: Rule = {
  id: 'non-finite',
  title: 'NaN or infinity',
  check({ trends }) {
    const broken = (['loss', 'gradient-norm', 'reward'] as const)
      .flatMap((concept) => trends.logged(concept))
      .map(({ name, step, value }) => ({
        name,
        steps: step.filter((_, i) => !Number.isFinite(value[i])),
      }))
      .filter(({ steps }) => steps.length > 0);
    if (broken.length === 0) return undefined;
    const steps = [...new Set(broken.flatMap((series) => series.steps))].sort((a, b) => a - b);
    const series = broken.map(({ name }) => name);
    return {
      severity: steps.length > 1 ? 'critical' : 'warning',
      steps: [steps[0], steps[steps.length - 1]],
      message: `${series.join(' and ')} went NaN or infinite at ${formatCount(steps.length, 'step')}.`,
      evidence: { series, step: steps[0] },
      remedy: 'precision',
    };
  },
};
