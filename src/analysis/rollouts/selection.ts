import { CLIP } from '../../rl/losses/policy-loss';
import { mean } from '../../rl/statistics';
import type { Rollout, Step } from '../../run/step';
import { clipCounts, type ClipCounts } from '../tokens/clip-counts';
import { clipStates, borrowTokenData, type PassChoice } from '../tokens/passes';
import { parseQuery, type Filter } from './query';

export interface Group {
  readonly members: readonly Rollout[];
  /** The members that pass the filter. Never empty. */
  readonly shown: readonly Rollout[];
}

const rewardOf = ({ shown }: Group): number => mean(shown.map((rollout) => rollout.reward ?? 0));

/** Lower comes first. Ties keep the order of sampling. */
const ORDERS = {
  trained: ({ members }) =>
    members.every((r) => r.unused) ? 1 : mean(members.map((r) => Number(r.unused === 'not-drawn'))),
  'reward-low': rewardOf,
  'reward-high': (group) => -rewardOf(group),
  longest: ({ shown }) =>
    -shown.reduce((most, rollout) => Math.max(most, rollout.length ?? rollout.characters ?? 0), 0),
  clipped: ({ shown }, clipped) => -shown.reduce((total, r) => total + clipped(r.index), 0),
  weight: ({ shown }) =>
    -shown.reduce((most, rollout) => Math.max(most, rollout.sampling_weight ?? 0), 0),
  margin: ({ members }) =>
    members.reduce(
      (total, { side, reward = 0 }) => total + (side === 'chosen' ? reward : -reward),
      0,
    ),
} satisfies Record<string, (group: Group, clipped: ClipCounts) => number>;

export type GroupOrder = keyof typeof ORDERS;

/** Which of a step's rollouts to show, and how. */
export interface Selection {
  readonly query: string;
  readonly order: GroupOrder;
  readonly pass: PassChoice;
}

export interface TokenPlace {
  readonly rollout: number;
  readonly token: number;
}

export function filterRollouts(step: Step, filter: Filter, clipped: ClipCounts): Rollout[] {
  return step.rollouts.filter(
    (rollout) =>
      !step.wasPassedOver?.(rollout.index) &&
      filter({
        rollout,
        text: () => step.text(rollout.index),
        isClipped: () => clipped(rollout.index) > 0,
      }),
  );
}

/** Whether the selection needs every rollout's clip states. */
export const selectsByClipping = ({ order, query }: Selection): boolean =>
  order === 'clipped' || /clipped/i.test(query);

export function selectGroups(step: Step, selection: Selection, clipped: ClipCounts): Group[] {
  const passing = new Set(filterRollouts(step, parseQuery(selection.query), clipped));
  const byGroup = new Map<string, Rollout[]>();
  for (const rollout of step.rollouts) {
    if (!byGroup.get(rollout.group)?.push(rollout)) byGroup.set(rollout.group, [rollout]);
  }
  const rank: (group: Group, clipped: ClipCounts) => number = ORDERS[selection.order];
  return [...byGroup.values()]
    .map((members) => ({ members, shown: members.filter((rollout) => passing.has(rollout)) }))
    .filter((group) => group.shown.length > 0)
    .map((group) => ({ group, rank: rank(group, clipped) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ group }) => group);
}

/** The next clipped token after `from` in the order shown, wrapping around at the end. */
export function nextClippedToken(
  step: Step,
  selection: Selection,
  from?: TokenPlace,
): TokenPlace | undefined {
  const clipped = clipCounts(step, selection.pass);
  const order = selectGroups(step, selection, clipped).flatMap((group) => group.shown);
  const start = order.findIndex((rollout) => rollout.index === from?.rollout);
  for (let i = 0; i <= order.length && order.length > 0; i++) {
    const rollout = order[(Math.max(start, 0) + i) % order.length].index;
    const after = i === 0 && from?.rollout === rollout ? from.token : -1;
    const data = clipped(rollout) > 0 && borrowTokenData(step, rollout, selection.pass);
    const token = data
      ? clipStates(data).findIndex((state, t) => t > after && state !== CLIP.none)
      : -1;
    if (token >= 0) return { rollout, token };
  }
  return undefined;
}
