// Which rollouts each of a step's updates trains on.
import type { RunConfig } from '../../config/schema';
import type { OnPolicyAdaptiveSampler } from '../../rl/adaptive/on-policy-sampler';
import { aggregationFor } from '../../rl/aggregation';
import { chunks } from '../../rl/chunks';
import { offsetsOf } from '../../rl/ragged';
import { randomStream, shuffled } from '../../rl/random';
import { sum } from '../../rl/statistics';
import type { Trainable } from './advantages';

export interface PlannedUpdate {
  readonly epoch: number;
  readonly update: number;
  /** `rollout` is an index into the plan's. */
  readonly draws: readonly { readonly rollout: number; readonly weight: number }[];
  readonly denominator: number;
}

export interface Plan {
  /** The step's fresh rollouts, then copies of those that were drawn from earlier steps or a log. */
  readonly rollouts: readonly Trainable[];
  readonly updates: readonly PlannedUpdate[];
}

export interface Buffered {
  readonly advantages: Float32Array;
  readonly rollout: Trainable;
  /** That sampled it. */
  readonly step: number;
}

export interface Source {
  /** What its groups' names start with. */
  readonly name: string;
  readonly buffer: OnPolicyAdaptiveSampler<Buffered>;
  /** Of each update's draws. */
  readonly share: number;
}

function denominatorOf(rollouts: readonly Trainable[], { actor, data }: RunConfig): number {
  return aggregationFor(
    { offsets: offsetsOf(rollouts.map(({ tokens }) => tokens.ids)) },
    actor.loss_agg_mode,
    data,
  ).denominator;
}

/** Each epoch shuffles the used groups into new mini-batches. */
export function dealGroups(rollouts: readonly Trainable[], config: RunConfig, step: number): Plan {
  const groups = new Map<string, number[]>();
  rollouts.forEach(({ group, unused }, i) => {
    if (!unused) groups.set(group, [...(groups.get(group) ?? []), i]);
  });
  const updates = Array.from({ length: config.actor.ppo_epochs }, (_, epoch) => {
    const order = shuffled([...groups.values()], randomStream(config.seed, step, 'deal', epoch));
    return chunks(order, config.actor.ppo_mini_batch_size).map((miniBatch, update) => ({
      epoch,
      update,
      draws: miniBatch.flat().map((rollout) => ({ rollout, weight: 1 })),
      denominator: denominatorOf(
        miniBatch.flat().map((i) => rollouts[i]),
        config,
      ),
    }));
  });
  return { rollouts, updates: updates.flat() };
}

/** The last source takes what rounding leaves. Each gets one draw at least, where there is room. */
function drawCounts(sources: readonly Source[], size: number): number[] {
  const counts = sources
    .slice(0, -1)
    .map(({ share }) => Math.min(Math.max(Math.round(share * size), 1), size - 1));
  return [...counts, size - sum(counts)];
}

/**
 * As many updates of as many responses as dealing would give, each drawn from the buffers by priority.
 * The denominator is the one that a uniform draw would have on average. That of the responses drawn
 * would depend on the draw, and bias the loss.
 */
export function drawFromBuffers(
  fresh: readonly Trainable[],
  all: readonly Source[],
  config: RunConfig,
  step: number,
): Plan {
  const {
    actor,
    data,
    rollout: { n },
    seed,
  } = config;
  const sources = all.filter(({ buffer }) => buffer.trajectories.length > 0);
  if (sources.length === 0) return { rollouts: fresh, updates: [] };
  const counts = drawCounts(sources, actor.ppo_mini_batch_size * n);
  const perDraw = sources.map(
    ({ buffer: { trajectories } }) =>
      denominatorOf(
        trajectories.map(({ rollout }) => rollout),
        config,
      ) / trajectories.length,
  );
  const denominator =
    actor.loss_agg_mode === 'seq-mean-token-sum-norm'
      ? data.max_response_length
      : sum(counts.map((count, i) => count * perDraw[i]));

  const rollouts = [...fresh];
  const places = new Map(fresh.map((rollout, i) => [rollout, i]));
  const placeOf = ({ rollout, step: from }: Buffered, { name }: Source): number => {
    const place =
      places.get(rollout) ??
      rollouts.push({
        ...rollout,
        group: `${name} ${from}/${rollout.group}`,
        replayed_from: from,
        unused: null,
      }) - 1;
    places.set(rollout, place);
    return place;
  };
  const perEpoch = Math.ceil(data.train_batch_size / actor.ppo_mini_batch_size);
  const random = randomStream(seed, step, 'draw');
  const updates = Array.from({ length: actor.ppo_epochs * perEpoch }, (_, i) => {
    const draws = sources.flatMap((source, k) => {
      if (counts[k] === 0) return [];
      const { trajectories, weights } = source.buffer.sampleBatch(counts[k], random);
      return trajectories.map((drawn, j) => ({
        rollout: placeOf(drawn, source),
        weight: weights[j],
      }));
    });
    return { epoch: Math.floor(i / perEpoch), update: i % perEpoch, draws, denominator };
  });
  const drawn = new Set(updates.flatMap(({ draws }) => draws.map(({ rollout }) => rollout)));
  return {
    updates,
    rollouts: rollouts.map((rollout, i) =>
      drawn.has(i) || rollout.unused ? rollout : { ...rollout, unused: 'not-drawn' },
    ),
  };
}
