// The curves of a step. A name that verl has means here what it means there.
import type { RunConfig } from '../../config/schema';
import { weightSpread } from '../../rl/adaptive/weights';
import { chunks } from '../../rl/chunks';
import { flatten } from '../../rl/ragged';
import { maskedVariance, mean, sum } from '../../rl/statistics';
import { accuracyOf } from '../held-out';
import { meanMetrics, meanOf, type StepMetrics } from '../metrics';
import { signalOf, type FreshRollout } from './advantages';
import type { Plan } from './plan';
import type { UpdateLog } from './update';

function spread(name: string, values: readonly number[]): StepMetrics {
  return {
    [`${name}/mean`]: mean(values),
    [`${name}/max`]: values.reduce((a, b) => Math.max(a, b)),
    [`${name}/min`]: values.reduce((a, b) => Math.min(a, b)),
  };
}

function valueMetrics(rollouts: readonly FreshRollout[]): StepMetrics {
  const [values, returns] = ['value', 'return'].map((name) =>
    flatten(rollouts.map((r) => signalOf(r, name))),
  );
  const variance = (x: Float64Array): number =>
    x.length < 2 ? NaN : maskedVariance({ offsets: [0, x.length], values: x });
  return {
    'critic/values/mean': mean(values),
    'critic/returns/mean': mean(returns),
    'critic/vf_explained_var':
      1 - variance(returns.map((value, t) => value - values[t])) / (variance(returns) + 1e-5),
  };
}

/** Over all that was sampled in this step: after dynamic sampling's filter, a collapse would not show. */
export function rolloutMetrics(
  rollouts: readonly FreshRollout[],
  { rollout, algorithm }: RunConfig,
): StepMetrics {
  const groups = chunks(rollouts, rollout.n);
  const lengths = rollouts.map((r) => r.tokens.ids.length);
  const accuracy = accuracyOf(rollouts);
  return {
    ...spread(
      'critic/score',
      rollouts.map((r) => r.score + r.overlong_reward),
    ),
    ...(algorithm.use_kl_in_reward &&
      spread(
        'critic/rewards',
        rollouts.map((r) => r.reward),
      )),
    ...(algorithm.adv_estimator === 'gae' && valueMetrics(rollouts)),
    ...spread('response_length', lengths),
    'response_length/clip_ratio': meanOf(rollouts, (r) => r.truncated),
    'reward/score': meanOf(rollouts, (r) => r.score),
    'reward/overlong': meanOf(rollouts, (r) => r.overlong),
    'reward/overlong_reward': meanOf(rollouts, (r) => r.overlong_reward),
    'actor/entropy': sum(rollouts.map((r) => sum(r.tokens.signals.entropy))) / sum(lengths),
    ...(rollout.n > 1 && {
      'train/equal_reward_share': meanOf(groups, (group) =>
        group.every((r) => r.reward === group[0].reward),
      ),
    }),
    'train/groups_used': groups.filter((group) => group.some((r) => !r.unused)).length,
    ...(accuracy !== undefined && {
      'reward/acc': accuracy,
      'train/all_right_share': meanOf(groups, (group) => group.every((r) => r.correct)),
      'train/all_wrong_share': meanOf(groups, (group) => !group.some((r) => r.correct)),
    }),
    ...meanMetrics(rollouts.map((r) => r.metrics)),
  };
}

/** Means over the updates. A step with nothing to train on has none. */
export function updateMetrics({ metrics }: UpdateLog, { actor }: RunConfig): StepMetrics {
  if (metrics.length === 0) return {};
  return {
    ...meanMetrics(metrics),
    'actor/lr': actor.optim.lr,
    ...(actor.use_kl_loss && { 'actor/kl_coef': actor.kl_loss_coef }),
  };
}

/** For a step that drew from buffers. */
export function samplerMetrics(
  { uses, combinedWeights }: UpdateLog,
  { rollouts }: Plan,
): StepMetrics {
  if (uses.length === 0) return {};
  const { weight_variance, effective_sample_share } = weightSpread(combinedWeights.flat());
  return {
    'sampler/weight_variance': weight_variance,
    'sampler/effective_sample_share': effective_sample_share,
    'sampler/max_weight': uses.reduce((most, { weight }) => Math.max(most, weight), 0),
    'sampler/replayed_share': meanOf(
      uses,
      ({ rollout }) => rollouts[rollout].replayed_from !== undefined,
    ),
  };
}
