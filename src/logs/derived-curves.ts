// Curves that a run did not log, worked out from what it did. Their names say so.

import type { Framework } from '../frameworks/framework';
import { bareName } from '../frameworks/names';
import { DERIVED } from '../run/concepts';
import type { Metrics, Series, Values } from '../run/metrics';
import { TRAIN_SPLIT } from '../run/run';
import type { Rollout, Step } from '../run/step';
import type { JoinedRollouts } from './joining/joined-rollouts';

/** Of the groups with more than one rollout, those whose rewards are all the same. */
export function equalRewardGroups(rollouts: readonly Rollout[]): { equal: number; of: number } {
  const groups = new Map<string, number[]>();
  for (const { group, reward } of rollouts)
    if (reward !== undefined && !groups.get(group)?.push(reward)) groups.set(group, [reward]);
  const several = [...groups.values()].filter((rewards) => rewards.length > 1);
  return {
    equal: several.filter((rewards) => rewards.every((reward) => reward === rewards[0])).length,
    of: several.length,
  };
}

function valuesOf({ rollouts, split }: Step): Values {
  const meanOf = (
    name: string,
    field: 'reward' | 'ref_reward' | 'length' | 'characters',
  ): [string, number][] => {
    const values = rollouts.flatMap((rollout) => rollout[field] ?? []);
    return values.length > 0
      ? [[`${DERIVED}${name}/mean`, values.reduce((a, b) => a + b) / values.length]]
      : [];
  };
  if (split !== TRAIN_SPLIT) return meanOf('eval/reward', 'reward');
  const { equal, of } = equalRewardGroups(rollouts);
  return [
    ...meanOf('reward', 'reward'),
    ...meanOf('ref_reward', 'ref_reward'),
    ...meanOf('tokens', 'length'),
    ...meanOf('characters', 'characters'),
    // A prompt that appears twice by chance does not make a group.
    ...(of > 0 && of >= new Set(rollouts.map((r) => r.group)).size / 2
      ? [[`${DERIVED}equal_reward_groups`, equal / of] as const]
      : []),
  ];
}

/** Each step is read once, and again only if its rows change. */
export class RolloutCurves {
  private readonly known = new Map<string, { version: string; values: Values }>();

  /** Returns whether any step was read. A view opens on the last step, so that step is read first, through `readShown`. */
  async update(
    rollouts: JoinedRollouts,
    readShown: JoinedRollouts['read'],
    budgetMs: number,
  ): Promise<boolean> {
    const deadline = performance.now() + budgetMs;
    let read = false;
    for (const [split, steps] of rollouts.steps()) {
      for (const number of [...steps.slice(-1), ...steps.slice(0, -1)]) {
        const key = `${split} ${number}`;
        const version = rollouts.versionOf(number, split);
        if (this.known.get(key)?.version === version) continue;
        if (read && performance.now() > deadline) return true;
        // An unreadable step gets no point on the curve. The error is shown when the step is opened.
        const reading =
          number === steps.at(-1) ? readShown(number, split) : rollouts.read(number, split);
        const step = await reading.catch(() => undefined);
        this.known.set(key, { version, values: step ? valuesOf(step) : [] });
        read = true;
      }
    }
    return read;
  }

  addTo(metrics: Metrics, rollouts: JoinedRollouts): void {
    for (const [split, steps] of rollouts.steps()) {
      for (const step of steps) {
        const values = this.known.get(`${split} ${step}`)?.values;
        if (values) metrics.add(step, NaN, values);
      }
    }
  }
}

/** The curves that follow from others that the run's framework logs. */
export function addDerivedCurves(derived: Metrics, { series }: Metrics, { logs }: Framework): void {
  const named = (wanted: string): Series | undefined =>
    [...series].find(([name]) => bareName(name) === wanted)?.[1];
  for (const [name, { step, value }] of Object.entries(logs?.derivedCurves?.(named) ?? {}))
    step.forEach((at, i) => derived.add(at, NaN, [[DERIVED + name, value[i]]]));
}
