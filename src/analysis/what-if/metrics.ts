// A step's metrics from its tokens, averaged as its trainer averages them.
import { rowWeight, type LossAggMode } from '../../rl/aggregation';
import { unboundedK3 } from '../../rl/kl';
import { DPO_LOSS_TYPES, dpoLoss, type DpoSide } from '../../rl/losses/dpo';
import { CLIP } from '../../rl/losses/policy-loss';
import { mean, sum } from '../../rl/statistics';
import type { ConceptId } from '../../run/concepts';
import {
  PAIR_SIDES,
  type MicroBatch,
  type Rollout,
  type RolloutTokens,
  type Step,
} from '../../run/step';
import { forEachYielding } from '../long-work';
import { borrowTokenData, type Pass } from '../tokens/passes';
import { updateOf, type Baseline } from './changes';

/** Each metric's default name, for runs that did not log it. */
export const METRICS = {
  loss: 'actor/pg_loss',
  'clip-fraction': 'actor/pg_clipfrac',
  'clip-high': 'actor/clipfrac_high',
  'clip-low': 'actor/clipfrac_low',
  'clip-dual': 'actor/pg_clipfrac_lower',
  reward: 'critic/score/mean',
  overlong: 'reward/overlong',
  margin: 'rewards/margins',
  'preference-accuracy': 'rewards/accuracies',
} as const satisfies Partial<Record<ConceptId, string>>;

export type WhatIfMetric = keyof typeof METRICS;
export type Metrics = Partial<Record<WhatIfMetric, number>>;

interface Pool {
  count: number;
  /** By clip state. */
  readonly clipCounts: number[];
}

/** The KL term of a logged loss that includes it: k3 with no limits, and perhaps times the ratio. */
function klLoss({ signals, mask }: RolloutTokens, { settings, logProb, weight }: Pass): number {
  const { kl_in_loss, kl_loss_coef = 0, loss_agg_mode, denominator, scale } = settings;
  const { ref_log_prob: reference, old_log_prob: old } = signals;
  if (!kl_in_loss || !reference || !old) return 0;
  const aggregation = { mode: loss_agg_mode as LossAggMode, denominator };
  const share = rowWeight({ offsets: [0, logProb.length], mask }, 0, aggregation) * weight * scale;
  return logProb.reduce((total, value, t) => {
    if (mask?.[t] === 0) return total;
    const ratio = kl_in_loss === 'k3-ratio' ? Math.exp(value - old[t]) : 1;
    return total + kl_loss_coef * share * ratio * unboundedK3(value - reference[t]);
  }, 0);
}

async function policyMetrics(step: Step): Promise<Metrics> {
  const updates = new Map<string, { loss: number; pools: Map<number, Pool> }>();
  const totalsOf = (batch: MicroBatch): [{ loss: number }, Pool] => {
    const update = updates.get(updateOf(batch)) ?? { loss: 0, pools: new Map<number, Pool>() };
    const pool = update.pools.get(batch.clip_pool ?? 0) ?? { count: 0, clipCounts: [0, 0, 0, 0] };
    updates.set(updateOf(batch), update);
    update.pools.set(batch.clip_pool ?? 0, pool);
    return [update, pool];
  };
  // A pass over nothing but padding counts in the mean too.
  if (!step.incomplete)
    for (const batch of step.microBatches) totalsOf(batch)[0].loss += batch.other_loss ?? 0;
  const signals = step.microBatches.some(({ kl_in_loss }) => kl_in_loss) ? ['ref_log_prob'] : [];
  await forEachYielding(step.rollouts, ({ index, useCount }) => {
    const data = useCount > 0 ? borrowTokenData(step, index, 'all', signals) : undefined;
    if (!data) return;
    for (const pass of data.passes) {
      const [update, pool] = totalsOf(pass.settings);
      update.loss += pass.loss + klLoss(data.tokens, pass);
      if (pass.settings.clip_unit === 'rollout') {
        pool.count++;
        pool.clipCounts[pass.clip.find((state) => state !== CLIP.none) ?? CLIP.none]++;
      } else {
        pool.count += sum(pass.clipCounts);
        pass.clipCounts.forEach((count, state) => (pool.clipCounts[state] += count));
      }
    }
  });
  const all = [...updates.values()];
  const share = (...states: number[]): number =>
    mean(
      all.map(({ pools }) =>
        mean(
          [...pools.values()].map(
            ({ clipCounts, count }) =>
              sum(states.map((state) => clipCounts[state])) / Math.max(count, 1),
          ),
        ),
      ),
    );
  return all.length === 0
    ? {}
    : {
        // Each token's loss is divided by the whole update's denominator, so the loss of an incomplete step is meaningless.
        ...(!step.incomplete && { loss: mean(all.map(({ loss }) => loss)) }),
        'clip-fraction': share(CLIP.high, CLIP.low),
        'clip-high': share(CLIP.high),
        'clip-low': share(CLIP.low),
        'clip-dual': share(CLIP.dual),
      };
}

function preferenceMetrics(step: Step): Metrics {
  const loss_type = DPO_LOSS_TYPES.find((type) => type === step.preferenceLoss?.loss_type);
  if (!step.preferenceLoss || !loss_type) return {};
  const settings = { ...step.preferenceLoss, loss_type, reference_free: false };
  const sideOf = ({ index, reward = NaN, length = 0 }: Rollout): DpoSide => {
    const { old_log_prob: own, ref_log_prob: reference } = step.tokens(index)?.signals ?? {};
    // Where the reference's log-probs were computed beforehand, only their sum was kept, in the reward.
    return own && reference
      ? { logProb: sum(own), refLogProb: sum(reference), length }
      : { logProb: reward / settings.beta, refLogProb: 0, length };
  };
  const [chosen, rejected] = PAIR_SIDES.map(
    (side) => new Map(step.rollouts.filter((r) => r.side === side).map((r) => [r.group, r])),
  );
  const pairs = [...chosen].flatMap(([group, first]) => {
    const second = rejected.get(group);
    return second
      ? { weight: first.pair_weight ?? 1, ...dpoLoss(sideOf(first), sideOf(second), settings) }
      : [];
  });
  const meanOf = (of: (pair: (typeof pairs)[number]) => number): number =>
    sum(pairs.map((pair) => pair.weight * of(pair))) / sum(pairs.map(({ weight }) => weight));
  return pairs.length === 0
    ? {}
    : {
        loss: meanOf(({ loss }) => loss),
        margin: meanOf((pair) => pair.chosenReward - pair.rejectedReward),
        'preference-accuracy': meanOf((pair) => Number(pair.chosenReward > pair.rejectedReward)),
      };
}

export async function metricsOf(step: Step, { settings }: Baseline): Promise<Metrics> {
  // A rollout that no function scored has NaN, and is left out of the logged mean.
  const fresh = step.rollouts.filter(
    (r) => r.replayed_from === undefined && !Number.isNaN(r.reward),
  );
  const meanOf = (values: readonly (number | boolean | undefined)[]): number | undefined =>
    values.length === 0 || values.includes(undefined) ? undefined : mean(values.map(Number));
  return {
    ...('clip_ratio_low' in settings ? await policyMetrics(step) : preferenceMetrics(step)),
    reward: meanOf(
      fresh.map(({ reward, kl_reward = 0, side }) =>
        reward === undefined || side ? undefined : reward - kl_reward,
      ),
    ),
    overlong: meanOf(fresh.map(({ overlong }) => overlong)),
  };
}
