import { asString } from '../../../platform/json';
import { formatNumber, formatSigned } from '../../../shared/format';
import type { Rule } from '../finding';
import { names } from '../trend';

const LOSSES_THAT_CLIP = ['vanilla', 'gspo', 'geo_mean', 'clip_cov'];

export const entropyCollapse: Rule = {
  id: 'entropy-collapse',
  title: 'Entropy collapsed',
  threshold: 0.1,
  check({ trends, trainer, threshold }) {
    const entropy = trends.get('entropy');
    const low = entropy?.lately((value) => value < threshold * entropy.start.mean);
    const { reward } = trends;
    if (!entropy || !low || !reward || trends.isSolved || trends.isGaining) return undefined;
    // In healthy runs, entropy falls as the policy learns, and then levels off.
    const learned =
      trends.heldOut.length > 0
        ? trends.heldOut.some((trend) => trend.exceeds(trend.end, trend.start))
        : trends.hasGained;
    // A wider bound helps only where the present one removes some tokens' gradient.
    const loss = asString(trainer.setting('policy_loss')?.value) ?? 'vanilla';
    const neverClips = trends.get('clip-fraction')?.value.every((share) => share === 0);
    const boundActs = LOSSES_THAT_CLIP.includes(loss) && !neverClips;
    return {
      severity: learned ? 'note' : 'warning',
      steps: low.steps,
      message: `Entropy fell from ${formatNumber(entropy.start.mean)} to ${formatNumber(low.mean)} nats, and reward has stalled at ${formatSigned(reward.end.mean)}. The policy has stopped exploring.`,
      evidence: { series: names(entropy, reward), measure: 'entropy' },
      remedy: boundActs ? 'clip-higher' : 'explore',
    };
  },
};
