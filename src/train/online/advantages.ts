// From a step's scores to each token's advantage.
import type { RunConfig } from '../../config/schema';
import { GRPOAdaptiveSampler } from '../../rl/adaptive/grpo-sampler';
import {
  centred,
  discountedReturns,
  generalisedAdvantages,
  groupAdvantages,
  leaveOneOut,
  spreadOverTokens,
  type GroupEstimator,
} from '../../rl/advantages';
import { chunks } from '../../rl/chunks';
import { applyKlPenalty, klEstimator } from '../../rl/kl';
import { countedTokens, flatten, ragged, rowsOf, type Ragged } from '../../rl/ragged';
import { randomStream, shuffled } from '../../rl/random';
import { mean, sum, whiten } from '../../rl/statistics';
import { withSignals, type Recorded, type ScoredSample } from '../rollouts';

export type Trainable = Recorded<'old_log_prob' | 'advantage'>;
export type FreshRollout = ScoredSample & Trainable;

/** A signal that the config has made sure of. */
export function signalOf({ tokens }: Recorded<never>, name: string): Float32Array {
  const values = tokens.signals[name];
  if (!values) throw new Error(`A rollout lacks its ${name} signal.`);
  return values;
}

/** Takes coefficient·KL from each token's reward. */
export function penaliseKl(
  samples: readonly ScoredSample[],
  kind: string,
  coefficient: number,
): { samples: ScoredSample[]; meanKl: number } {
  const estimator = klEstimator(kind);
  const kl = samples.map((sample) => {
    const reference = signalOf(sample, 'ref_log_prob');
    return Array.from(
      sample.tokens.signals.old_log_prob,
      (logProb, t) => estimator(logProb - reference[t])[0],
    );
  });
  const scores = ragged(samples.map(({ tokens }) => tokens.signals.reward));
  const { rewards, meanKl } = applyKlPenalty(scores, flatten(kl), coefficient);
  const rows = rowsOf(Float32Array.from(rewards), scores);
  const penalised = samples.map((sample, i) => {
    const kl_reward = 0 - coefficient * sum(kl[i]);
    return withSignals(
      { ...sample, kl_reward, reward: sample.reward + kl_reward },
      { reward: rows[i] },
    );
  });
  return { samples: penalised, meanKl };
}

/** One advantage for each rollout, or one for each token. */
type Estimate =
  | { readonly rollouts: number[] }
  | { readonly tokens: Float64Array; readonly returns?: Float64Array };
type Estimator = (samples: readonly ScoredSample[], rewards: Ragged, config: RunConfig) => Estimate;

const withinGroups = (samples: readonly ScoredSample[], estimator: GroupEstimator): number[] =>
  groupAdvantages(
    samples.map(({ reward }) => reward),
    samples.map(({ group }) => group),
    estimator,
  );

/** By the mean and deviation of the rollouts that are trained on. */
function whitened(
  values: Float64Array,
  samples: readonly ScoredSample[],
  { offsets }: Ragged,
): Float64Array {
  const used = {
    offsets,
    values,
    mask: spreadOverTokens(
      samples.map(({ unused }) => Number(!unused)),
      { offsets },
    ),
  };
  return countedTokens(used) < 2 ? values : whiten(used);
}

const ESTIMATORS: Readonly<Record<RunConfig['algorithm']['adv_estimator'], Estimator>> = {
  grpo(samples, _, { rollout, algorithm, adaptive }) {
    const sampler = new GRPOAdaptiveSampler({
      ...adaptive.group,
      group_size: rollout.n,
      norm_adv_by_std: algorithm.norm_adv_by_std_in_grpo,
    });
    const rollouts = chunks(samples, rollout.n).flatMap((group) => {
      sampler.clearGroup();
      for (const { prompt, reward } of group) sampler.addSample({ prompt, reward });
      return sampler.sampleWithGrpoWeights().weights;
    });
    return { rollouts };
  },
  rloo: (samples) => ({ rollouts: withinGroups(samples, leaveOneOut) }),
  reinforce: (_, rewards, { algorithm }) => ({
    tokens: discountedReturns(rewards, algorithm.gamma),
  }),
  reinforce_plus_plus: (samples, rewards, { algorithm }) => ({
    tokens: whitened(discountedReturns(rewards, algorithm.gamma), samples, rewards),
  }),
  reinforce_plus_plus_baseline: (samples, rewards) => ({
    tokens: whitened(spreadOverTokens(withinGroups(samples, centred), rewards), samples, rewards),
  }),
  gae(samples, rewards, { algorithm }) {
    const values = flatten(samples.map((sample) => signalOf(sample, 'value')));
    const { advantages, returns } = generalisedAdvantages(
      rewards,
      values,
      algorithm.gamma,
      algorithm.lam,
    );
    return { tokens: whitened(advantages, samples, rewards), returns };
  },
};

export function withAdvantages(
  samples: readonly ScoredSample[],
  config: RunConfig,
  step: number,
): FreshRollout[] {
  const rewards = ragged(samples.map(({ tokens }) => tokens.signals.reward));
  const rows = (values: Float64Array): Float32Array[] => rowsOf(Float32Array.from(values), rewards);
  const estimate = ESTIMATORS[config.algorithm.adv_estimator](samples, rewards, config);
  const returns = 'tokens' in estimate && estimate.returns ? rows(estimate.returns) : undefined;
  let perToken = 'tokens' in estimate ? rows(estimate.tokens) : undefined;
  const advantages = 'rollouts' in estimate ? estimate.rollouts : rows(estimate.tokens).map(mean);

  if (config.algorithm.shuffle_advantages) {
    const used = [...samples.keys()].filter((i) => !samples[i].unused);
    const permuted = shuffled(
      used.map((i) => advantages[i]),
      randomStream(config.seed, step, 'control'),
    );
    used.forEach((i, k) => (advantages[i] = permuted[k]));
    perToken = undefined;
  }
  perToken ??= rows(spreadOverTokens(advantages, rewards));
  return samples.map((sample, i) =>
    withSignals(
      { ...sample, advantage: advantages[i] },
      { advantage: perToken[i], return: returns?.[i] },
    ),
  );
}
