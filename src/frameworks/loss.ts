// The loss conventions that several frameworks share.
import { denominatorOf } from '../rl/aggregation';
import { KL_KINDS, klEstimator, unboundedK3 } from '../rl/kl';
import type { TokenKl } from '../run/step';
import type { LossConventions } from './framework';

export const UNBOUNDED_K3: TokenKl = { name: 'k3', signed: false, of: unboundedK3 };

/** By verl's name for the estimator. Its k3 is at most 10. */
export function boundedTokenKl(kind: unknown): TokenKl {
  const name = KL_KINDS.find((known) => known === kind)?.replace('+', '') ?? 'k3';
  const estimate = klEstimator(name);
  return {
    name: { kl: 'k1', mse: 'k2', low_var_kl: 'k3' }[name] ?? name,
    signed: estimate(-1)[0] < 0,
    of: (logRatio) => estimate(logRatio)[0],
  };
}

/** For a trainer of which nothing else is known: each mode is a mean over the update's rollouts. */
export const USUAL_LOSS: LossConventions = {
  denominator: (mode, { update, lengthCap }) =>
    denominatorOf(update, mode, { max_response_length: lengthCap, denominators: 'verl-2026' }),
  tokenKl: UNBOUNDED_K3,
  stdEpsilon: 1e-6,
};
