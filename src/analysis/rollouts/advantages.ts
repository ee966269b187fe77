import { groupAdvantages, standardised, type GroupEstimator } from '../../rl/advantages';
import type { Step } from '../../run/step';

/** [rollouts] Advantages from the given rewards, within each group. Undefined for a rollout with no reward, or alone in its group. */
export function advantagesFrom(
  { rollouts }: Pick<Step, 'rollouts'>,
  rewards: readonly (number | undefined)[],
  estimator: GroupEstimator = standardised(),
): (number | undefined)[] {
  const scored = rollouts.filter(({ index }) => rewards[index] !== undefined);
  const inGroups: GroupEstimator = (reward, group) =>
    group.size > 1 ? estimator(reward, group) : NaN;
  const found = groupAdvantages(
    scored.map(({ index }) => rewards[index] ?? NaN),
    scored.map(({ group }) => group),
    inGroups,
  );
  const byIndex = new Map(
    scored.map(({ index }, i) => [index, Number.isNaN(found[i]) ? undefined : found[i]]),
  );
  return rollouts.map(({ index }) => byIndex.get(index));
}

/** [rollouts] The logged advantages, or else GRPO advantages from the logged rewards. */
export function advantagesOf(step: Step): (number | undefined)[] {
  const logged = step.rollouts.map(({ advantage }) => advantage);
  return logged.some((advantage) => advantage !== undefined)
    ? logged
    : advantagesFrom(
        step,
        step.rollouts.map(({ reward }) => reward),
      );
}
