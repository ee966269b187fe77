// The curves of a step. A name that verl has means here what it means there.

import type { RunConfig } from '../config/schema';
import { mean, sum } from '../rl/statistics';
import { agreement, type Collection } from './collect';
import type { ScoredSample } from './rollouts';
import type { UpdateSummary } from './update';

export type StepMetrics = Record<string, number>;

function meanOf<T>(items: readonly T[], pick: (item: T) => number | boolean): number {
  return mean(items.map((item) => Number(pick(item))));
}

function spread(name: string, values: readonly number[]): StepMetrics {
  return {
    [`${name}/mean`]: mean(values),
    [`${name}/max`]: values.reduce((a, b) => Math.max(a, b)),
    [`${name}/min`]: values.reduce((a, b) => Math.min(a, b)),
  };
}

/** Over all that was sampled: after dynamic sampling's filter, a collapse would not show. */
export function rolloutMetrics({ rollouts, rounds }: Collection, config: RunConfig): StepMetrics {
  const { n } = config.rollout;
  const groups = Array.from({ length: rollouts.length / n }, (_, i) =>
    rollouts.slice(i * n, (i + 1) * n),
  );
  const lengths = rollouts.map((r) => r.ids.length);
  return {
    ...spread(
      'critic/score',
      rollouts.map((r) => r.reward),
    ),
    ...spread('response_length', lengths),
    'response_length/clip_ratio': meanOf(rollouts, (r) => r.truncated),
    'reward/acc': meanOf(rollouts, (r) => r.correct),
    'reward/score': meanOf(rollouts, (r) => r.score),
    'reward/overlong': meanOf(rollouts, (r) => r.overlong),
    'reward/overlong_reward': meanOf(rollouts, (r) => r.overlong_reward),
    'actor/entropy': sum(rollouts.map((r) => sum(r.entropies))) / sum(lengths),
    'train/num_gen_batches': rounds,
    'train/groups_used': groups.filter((group) => group.some((r) => !r.unused)).length,
    'train/all_right_share': meanOf(groups, (group) => agreement(group) === 'all-right'),
    'train/all_wrong_share': meanOf(groups, (group) => agreement(group) === 'all-wrong'),
  };
}

/** Means over the updates. A step with nothing to train on has none. */
export function updateMetrics(updates: readonly UpdateSummary[], config: RunConfig): StepMetrics {
  if (updates.length === 0) return {};
  return {
    'actor/pg_loss': meanOf(updates, (u) => u.pg_loss),
    'actor/pg_clipfrac': meanOf(updates, (u) => u.pg_clipfrac),
    'actor/pg_clipfrac_lower': meanOf(updates, (u) => u.pg_clipfrac_lower),
    'actor/clipfrac_high': meanOf(updates, (u) => u.pg_clipfrac_high),
    'actor/clipfrac_low': meanOf(updates, (u) => u.pg_clipfrac_low),
    'actor/ppo_kl': meanOf(updates, (u) => u.ppo_kl),
    'actor/grad_norm': meanOf(updates, (u) => u.grad_norm),
    'actor/lr': config.actor.optim.lr,
  };
}

export function heldOutNames(
  config: RunConfig,
): Record<'accuracy' | 'overlong' | 'reward' | 'length', string> {
  const name = (kind: string, what: string): string =>
    `val-${kind}/${config.data.task}/${what}/mean@${config.rollout.val_kwargs.n}`;
  return {
    accuracy: name('core', 'acc'),
    overlong: name('aux', 'overlong'),
    reward: name('aux', 'reward'),
    length: name('aux', 'response_length'),
  };
}

export function heldOutMetrics(samples: readonly ScoredSample[], config: RunConfig): StepMetrics {
  const names = heldOutNames(config);
  return {
    [names.accuracy]: meanOf(samples, (s) => s.correct),
    [names.overlong]: meanOf(samples, (s) => s.overlong),
    [names.reward]: meanOf(samples, (s) => s.reward),
    [names.length]: meanOf(samples, (s) => s.ids.length),
  };
}
