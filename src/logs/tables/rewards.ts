// What a logged row says of its reward, and what has to be worked out.

import type { RolloutLayout } from '../../frameworks/log-readers';
import type { RolloutFacts } from '../../run/step';
import { plainName, numberOf } from '../../run/values';
import type { Row } from '../log';
import { cell, hasReward, type Columns } from './columns';

/** What the rest of a run knows about its rollouts. */
export interface TableContext {
  readonly layout: RolloutLayout | undefined;
  /** The reward functions that have curves. */
  readonly rewardFunctions: readonly string[];
  /** Their weights, in the order of the columns. Null means that the config gives none, so all are 1. */
  readonly rewardWeights: readonly number[] | null | undefined;
  readonly groupSize: number | undefined;
}

export interface Entry {
  readonly row: Row;
  readonly columns: Columns;
}

type RewardFacts = Pick<
  RolloutFacts,
  'reward' | 'score' | 'overlong_reward' | 'reward_parts' | 'correct'
>;

const CORRECT = ['acc', 'correct', 'is_correct', 'accuracy'];

/** The columns that no role has claimed. */
export function otherCells({ row, columns }: Entry): [string, unknown][] {
  const claimed = Object.values(columns);
  return Object.entries(row).filter(([name]) => !claimed.includes(name));
}

export function flagOf(value: unknown): boolean | undefined {
  return value === true || value === 1 ? true : value === false || value === 0 ? false : undefined;
}

/** In a table with no total reward, the numeric columns are the reward parts. */
function partNames(entries: readonly Entry[], { layout, rewardFunctions }: TableContext): string[] {
  const names = new Set<string>();
  const numeric = new Set<string>();
  let claimed: { columns?: Columns; names: string[] } = { names: [] };
  for (const { row, columns } of entries) {
    if (columns !== claimed.columns) claimed = { columns, names: Object.values(columns) };
    for (const name in row) {
      if (claimed.names.includes(name)) continue;
      names.add(name);
      if (typeof row[name] === 'number' || typeof row[name] === 'bigint') numeric.add(name);
    }
  }
  const others = [...names];
  const functions = others.filter((name) => rewardFunctions.includes(name));
  if (functions.length > 0) return functions;
  const all = layout?.hasPartColumns === true || !hasReward(entries[0].columns);
  return others.filter((name) => numeric.has(name) && (all || /reward|score/i.test(name)));
}

/**
 * In a verl dump, a scorer that returns a dict puts its own `score` over the one with the overlong
 * penalty. It shows when penalised rows have only the scores that the others have.
 */
function scoreLacksPenalty(facts: readonly RewardFacts[]): boolean {
  const plain = new Set(facts.flatMap((fact) => (fact.overlong_reward === 0 ? fact.score : [])));
  const penalised = facts.filter(({ overlong_reward: penalty = 0 }) => penalty < 0);
  return (
    penalised.some(({ overlong_reward: penalty }) => !Number.isInteger(penalty)) &&
    penalised.every(({ score }) => plain.has(score))
  );
}

/** `taken` are the columns that were used. `derived` says how the rewards were worked out, if they were not logged. */
export function rewardsOf(
  entries: readonly Entry[],
  context: TableContext,
): { facts: RewardFacts[]; taken: string[]; derived?: string } {
  const parts = partNames(entries, context);
  const verdictName = Object.keys(entries[0].row).find((name) => CORRECT.includes(plainName(name)));
  const verdicts = entries.map(({ row }) => flagOf(cell(row, verdictName)));
  const judged = !verdicts.includes(undefined);
  const logged = entries.map(({ row, columns }, i): RewardFacts => {
    const number = (column: string | undefined): number | undefined => numberOf(cell(row, column));
    // A reward function that returned None does not count. TRL logs None as NaN.
    const given = parts.flatMap((name) =>
      Number.isNaN(number(name) ?? NaN)
        ? []
        : [[name.replace(/^reward_part\//, ''), number(name) ?? 0] as const],
    );
    return {
      reward: number(columns.reward) ?? number(columns.score),
      score: number(columns.score),
      overlong_reward: number(columns.penalty),
      reward_parts: given.length > 0 ? Object.fromEntries(given) : undefined,
      correct: judged ? verdicts[i] : undefined,
    };
  });

  const [{ columns }] = entries;
  const taken = verdictName !== undefined && judged ? [...parts, verdictName] : parts;
  if (!hasReward(columns) && parts.length > 0) {
    const { rewardWeights: weights } = context;
    const known = weights === null || weights?.length === parts.length;
    const total = ({ reward_parts: given }: RewardFacts): number =>
      parts.reduce(
        (sum, name, k) => sum + (given?.[name] ?? 0) * (known ? (weights?.[k] ?? 1) : 1),
        0,
      );
    const derived = known
      ? "the sum of its parts, with the config's weights"
      : 'the plain sum of its parts, since no config gives their weights';
    return { facts: logged.map((facts) => ({ ...facts, reward: total(facts) })), taken, derived };
  }
  if (columns.reward === undefined && scoreLacksPenalty(logged)) {
    const facts = logged.map((fact) => ({
      ...fact,
      reward: (fact.score ?? NaN) + (fact.overlong_reward ?? 0),
    }));
    return { facts, taken, derived: 'the logged score plus the logged overlong penalty' };
  }
  return { facts: logged, taken };
}
