import { formatSigned } from '../../../shared/format';
import type { Rule } from '../finding';
import { ENOUGH, median, names, shareOf, type Stretch, type Trend } from '../trend';

export const rewardStuck: Rule = {
  id: 'reward-stuck',
  title: 'Reward is stuck on one value',
  threshold: 0.7,
  causes: ['truncation', 'entropy-collapse', 'reward-collapse', 'reward-hacking'],
  check({ trends, threshold }) {
    const stuckAt = (trend: Trend): { value: number; stretch: Stretch } | undefined => {
      const value = median(trend.last(Math.max(ENOUGH, trend.width)).values);
      const isSame = (other: number): boolean => Math.abs(other - value) < 1e-6;
      const stretch = trend.lately(isSame, threshold);
      // A small batch's mean has few possible values, so one value can occur in 70% of steps by chance.
      const isSure =
        stretch && (stretch.values.length >= 2 * ENOUGH || stretch.values.every(isSame));
      return isSure ? { value, stretch } : undefined;
    };
    const { reward } = trends;
    const whole = reward && !trends.isSolved ? stuckAt(reward) : undefined;
    // A small batch often has no success, so a sparse reward is stuck only if it rarely rises above its minimum.
    if (
      reward &&
      whole &&
      shareOf(whole.stretch.values, (value) => value > whole.value + 1e-6) < 0.1
    ) {
      return {
        severity: trends.isGaining ? 'note' : 'warning',
        steps: whole.stretch.steps,
        message: `${reward.name} stays at ${formatSigned(whole.value)}. Nearly every response gets the same score, so the reward cannot rank responses.`,
        evidence: { series: [reward.name] },
        remedy: 'reward',
      };
    }
    // A reward part that stays at its maximum is satisfied. A part that has never been above 0 may be impossible to satisfy.
    const dead = trends
      .all('reward-part')
      .filter((part) => part.length >= 2 * ENOUGH && part.value.every((value) => value === 0));
    if (dead.length === 0) return undefined;
    return {
      severity: dead.some((part) => trends.correctnessParts.includes(part)) ? 'warning' : 'note',
      steps: dead[0].stretch(0, dead[0].length).steps,
      message: `${names(...dead).join(' and ')} gave 0 at every step, which gives no learning signal.`,
      evidence: { series: names(...dead) },
      remedy: 'reward',
    };
  },
};
