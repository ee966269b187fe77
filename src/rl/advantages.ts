import { counts, rowCount, tokenCount, type Layout, type Ragged } from './ragged';
import { mean, sum } from './statistics';

/** A group's size G, mean μ and unbiased standard deviation σ. */
interface GroupStatistics {
  readonly size: number;
  readonly mean: number;
  readonly deviation: number;
}

/** One rollout's advantage, from its reward S and its group. */
export type GroupEstimator = (reward: number, group: GroupStatistics) => number;

/** GRPO and DAPO: (S − μ) / (σ + ε). */
export const standardised =
  (epsilon = 1e-6): GroupEstimator =>
  (reward, group) =>
    (reward - group.mean) / (group.deviation + epsilon);

/** Dr. GRPO: S − μ. */
export const centred: GroupEstimator = (reward, group) => reward - group.mean;

/** RLOO: S minus the mean of the others, which is (S − μ)·G/(G − 1). */
export const leaveOneOut: GroupEstimator = (reward, group) =>
  group.size === 1 ? reward : ((reward - group.mean) * group.size) / (group.size - 1);

function groupStatistics(rewards: readonly number[]): GroupStatistics {
  const size = rewards.length;
  // As in verl, a group of one keeps its raw reward.
  if (size === 1) return { size, mean: 0, deviation: 1 };
  // Summing differences makes the mean of equal rewards exact, so that their advantage is 0.
  const centre = rewards[0] + mean(rewards.map((reward) => reward - rewards[0]));
  const squares = sum(rewards.map((reward) => (reward - centre) ** 2));
  return { size, mean: centre, deviation: Math.sqrt(squares / (size - 1)) };
}

/** [rollouts] → [rollouts]. Rollouts with equal `groups` entries form a group, adjacent or not. */
export function groupAdvantages(
  rewards: readonly number[],
  groups: readonly (string | number)[],
  estimator: GroupEstimator,
): number[] {
  const members = new Map<string | number, number[]>(groups.map((group) => [group, []]));
  groups.forEach((group, i) => members.get(group)?.push(i));
  const advantages = new Array<number>(rewards.length);
  for (const rows of members.values()) {
    const statistics = groupStatistics(rows.map((row) => rewards[row]));
    for (const row of rows) advantages[row] = estimator(rewards[row], statistics);
  }
  return advantages;
}

/** [rollouts] → [tokens]: gives a rollout's number to each of its tokens that count. */
export function spreadOverTokens(perRollout: readonly number[], layout: Layout): Float64Array {
  const values = new Float64Array(tokenCount(layout));
  for (let row = 0; row < rowCount(layout); row++) {
    for (let t = layout.offsets[row]; t < layout.offsets[row + 1]; t++) {
      if (counts(layout, t)) values[t] = perRollout[row];
    }
  }
  return values;
}

/**
 * Generalised advantage estimation, before whitening. Backwards over the tokens that count:
 * A_t = R_t + γ·V_next − V_t + γ·λ·A_next. Nothing is bootstrapped after the last token.
 */
export function generalisedAdvantages(
  rewards: Ragged,
  values: ArrayLike<number>,
  gamma: number,
  lambda: number,
): { advantages: Float64Array; returns: Float64Array } {
  const advantages = new Float64Array(tokenCount(rewards));
  for (let row = 0; row < rowCount(rewards); row++) {
    let nextValue = 0;
    let advantage = 0;
    for (let t = rewards.offsets[row + 1] - 1; t >= rewards.offsets[row]; t--) {
      if (counts(rewards, t)) {
        advantage = rewards.values[t] + gamma * nextValue - values[t] + gamma * lambda * advantage;
        nextValue = values[t];
      }
      advantages[t] = advantage;
    }
  }
  return { advantages, returns: advantages.map((advantage, t) => advantage + values[t]) };
}

/** REINFORCE++: G_t = R_t + γ·G_next. A return passes through masked tokens, which get 0. */
export function discountedReturns(rewards: Ragged, gamma: number): Float64Array {
  const returns = new Float64Array(tokenCount(rewards));
  for (let row = 0; row < rowCount(rewards); row++) {
    let running = 0;
    for (let t = rewards.offsets[row + 1] - 1; t >= rewards.offsets[row]; t--) {
      if (!counts(rewards, t)) continue;
      running = rewards.values[t] + gamma * running;
      returns[t] = running;
    }
  }
  return returns;
}
