import { formatSigned } from '../../../shared/format';
import type { Rule } from '../finding';
import { ENOUGH, median, names, type Stretch, type Trend } from '../trend';
import type { Trends } from '../trends';

/** The smallest drop that counts, as a share of the reward. */
const SMALLEST_LOSS = 0.1;
/** The smallest drop as a share of the reward range, for when the mean is near 0. */
const SMALLEST_OF_RANGE = 0.025;
/** A fall under this share of both the reward and its range is a dip. */
const DIP = 0.25;
/** In nats. Updates that move the policy this far are too large. */
const LARGE_STEP = 0.1;

interface Fall {
  readonly trend: Trend;
  readonly best: Stretch;
  readonly trough: Stretch;
}

/** In a long run, the usual window is too wide to show a drop that has just begun. */
const newest = (trend: Trend): Stretch => trend.last(Math.min(trend.width, ENOUGH));

/** The trend's largest drop, if it exceeds noise and loses `share` of the earlier gain. */
function fallOf(trend: Trend, share: number, range: number): Fall | undefined {
  let peak = trend.start;
  let best = trend.start;
  let trough = trend.start;
  for (const moment of [...trend.moments, newest(trend)]) {
    if (moment.mean > peak.mean) peak = moment;
    if (peak.mean - moment.mean > best.mean - trough.mean) [best, trough] = [peak, moment];
  }
  const gain = best.mean - trend.start.mean;
  const lost = best.mean - trough.mean;
  // We take the largest of many drops, so the threshold is wider. A steady run also has too little noise to set the scale.
  const beyondNoise =
    lost > (best.index === 0 ? 3 : 2) * trend.noise &&
    trend.exceeds(best, trough, trend.blockNoise) &&
    lost > SMALLEST_OF_RANGE * range &&
    lost > SMALLEST_LOSS * Math.max(Math.abs(best.mean), Math.abs(trough.mean));
  return beyondNoise && lost >= share * gain ? { trend, best, trough } : undefined;
}

/** If the policy breaks in its first updates, the reward curve never has a good period. Only the evaluation before training shows the drop. */
function fallFromStart(trends: Trends): Fall | undefined {
  if (trends.lastStep < ENOUGH || trends.hasGained) return undefined;
  const trend = trends
    .all('held-out-accuracy')
    .find(
      ({ value: [first, ...later] }) =>
        first >= 0.2 &&
        later.length >= 2 &&
        later.every((value) => value >= 0 && value < first / 2),
    );
  return trend && { trend, best: trend.stretch(0, 1), trough: trend.last(trend.length - 1) };
}

export const rewardCollapse: Rule = {
  id: 'reward-collapse',
  title: 'Reward collapsed',
  threshold: 0.5,
  causes: ['excess-clipping', 'entropy-explosion', 'non-finite', 'rollout-mismatch', 'kl-spike'],
  check({ trends, threshold }) {
    const reward = trends.reward ?? trends.get('held-out-accuracy', 'held-out-reward');
    const top = trends.get('reward-max');
    const bottom = trends.get('reward-min');
    const range = top && bottom ? median(top.value) - median(bottom.value) : 1;
    const atOnce = fallFromStart(trends);
    const fall = atOnce ?? (reward && fallOf(reward, threshold, range));
    if (!fall) return undefined;
    const { trend, best, trough } = fall;
    const halfway = (best.mean + trough.mean) / 2;
    const fallen = [trough, ...trend.moments].filter(
      ({ index, mean }) => index > best.index && mean < halfway,
    );
    const since = Math.max(Math.min(...fallen.map(({ steps }) => steps[0])), best.steps[1]);
    let onset = trend.step.findIndex((step, i) => step >= since && trend.value[i] < halfway);
    while (onset > 0 && trend.value[onset - 1] < halfway) onset--;
    const first = onset < 0 ? since : trend.step[onset];

    const others = trends.heldOut.filter(
      (other) => other !== trend && other.step[other.length - 1] >= trough.steps[0],
    );
    const heldOutIsStable =
      trend === reward &&
      others.length > 0 &&
      others.every(
        (other) =>
          other.during(trough.steps).mean >=
          other.asOf(best.steps[1]) - Math.min(other.noise, 0.02),
      );
    const recovered = Math.min(trend.end.mean, newest(trend).mean) >= halfway;
    // A live run is checked again at every step, so a warning needs a wider threshold than a single test would.
    const mayBeNoise = !atOnce && !trend.exceeds(best, trough, trend.noiseAround(best, trough));
    const isDip =
      mayBeNoise ||
      best.mean - trough.mean <
        DIP * Math.min(Math.max(Math.abs(best.mean), Math.abs(trough.mean)), range);
    const every = Number(trends.setting('save_freq'));
    const saved =
      every >= 1 && first > every
        ? ` The last checkpoint before the drop is at step ${every * Math.floor((first - 1) / every)}.`
        : '';
    const outlook = heldOutIsStable
      ? ' Held-out metrics did not fall, so the prompts may just be harder.'
      : `${recovered ? ' The reward has since recovered.' : ''}${saved}`;
    const moves = trends.get('kl-old')?.during([best.steps[1], first]).values ?? [0];
    return {
      title: isDip ? 'Reward dipped' : undefined,
      severity: heldOutIsStable || isDip ? 'note' : recovered ? 'warning' : 'critical',
      steps: [first, Math.max(...fallen.map(({ steps }) => steps[1]))],
      message: `${trend.name} fell from ${formatSigned(best.mean)} around step ${best.steps[1]} to ${formatSigned(trough.mean)}.${mayBeNoise ? ' So far, the drop could be noise.' : ''}${outlook}`,
      evidence: {
        series: names(trend, trend === reward ? others.at(0) : reward),
        step: first,
        growth: [best.steps, trough.steps],
      },
      remedy: median(moves) > LARGE_STEP || best.index === 0 ? 'rate' : 'anchor',
    };
  },
};
