// The tokens and rollouts behind one of a step's figures.
import { k3 } from '../rl/kl';
import { CLIP } from '../rl/losses/policy-loss';
import type { Step } from '../runs/step';
import { hasPasses, tokenData, type TokenData } from './passes';
import type { TokenPlace } from './selection';

const TOP = 8;
const EXCERPT_TOKENS = 24;

interface Measure {
  readonly label: string;
  /** Stored signals. `passes` stands for the step's uses. */
  readonly needs: readonly string[];
  /** What a token adds. It is never negative, so that shares of the whole mean something. */
  readonly of: (data: TokenData, token: number) => number;
}

const gap =
  (other: string) =>
  ({ tokens: { signals } }: TokenData, t: number): number =>
    (signals.old_log_prob?.[t] ?? NaN) - (signals[other]?.[t] ?? NaN);

const MEASURES = {
  kl: {
    label: 'KL to reference',
    needs: ['old_log_prob', 'ref_log_prob'],
    of: (data, t) => k3(gap('ref_log_prob')(data, t))[0],
  },
  'kl-old': {
    label: 'KL to old policy',
    needs: ['passes'],
    of: ({ passes, tokens }, t) =>
      passes.reduce(
        (total, { logProb }) =>
          total + k3((tokens.signals.old_log_prob?.[t] ?? NaN) - logProb[t])[0],
        0,
      ),
  },
  clipping: {
    label: 'Clipping',
    needs: ['passes'],
    of: ({ passes }, t) => passes.filter(({ clip }) => clip[t] !== CLIP.none).length,
  },
  entropy: {
    label: 'Entropy',
    needs: ['entropy'],
    of: ({ tokens }, t) => tokens.signals.entropy?.[t] ?? NaN,
  },
  mismatch: {
    label: 'Rollout mismatch',
    needs: ['old_log_prob', 'rollout_log_prob'],
    of: (data, t) => Math.abs(gap('rollout_log_prob')(data, t)),
  },
} satisfies Record<string, Measure>;

export type MeasureId = keyof typeof MEASURES;

export interface Culprit {
  readonly text: string;
  readonly special: boolean;
  /** Of the step's whole figure. */
  readonly share: number;
  /** Of the step's tokens. */
  readonly tokenShare: number;
  /** Its largest. */
  readonly place: TokenPlace;
}

export interface Attribution {
  readonly measures: readonly { readonly id: MeasureId; readonly label: string }[];
  readonly measure: MeasureId;
  /** By vocabulary entry. */
  readonly tokens: readonly Culprit[];
  readonly rollouts: readonly Culprit[];
}

class Tally {
  total = 0;
  count = 0;
  most = -1;
  place: TokenPlace = { rollout: 0, token: 0 };

  constructor(readonly spelled: () => { text: string; special: boolean }) {}

  add(value: number, place: TokenPlace): void {
    this.total += value;
    this.count++;
    if (value > this.most) [this.most, this.place] = [value, place];
  }
}

/** Undefined for a step that has no tokens to rank. A measure that it lacks gives way to the first that it has. */
export function attribute(step: Step, wanted: MeasureId | undefined): Attribution | undefined {
  const held = [...step.signalNames, ...(hasPasses(step) ? ['passes'] : [])];
  const ids = (Object.keys(MEASURES) as MeasureId[]).filter((id) =>
    MEASURES[id].needs.every((name) => held.includes(name)),
  );
  const measure = ids.find((id) => id === wanted) ?? ids.at(0);
  if (!measure) return undefined;
  const { needs, of }: Measure = MEASURES[measure];

  const [byToken, byRollout] = [new Map<number | string, Tally>(), [] as Tally[]];
  for (const { index: rollout, useCount, replayed_from } of step.rollouts) {
    // As in the step's curves: updates cover what was trained on, and the rest what was sampled.
    const counts = needs.includes('passes') ? useCount > 0 : replayed_from === undefined;
    const data = counts ? tokenData(step, rollout, 'all') : undefined;
    if (!data) continue;
    const { ids: tokenIds, mask } = data.tokens;
    const whole: Tally = new Tally(() => {
      const from = Math.max(whole.place.token - EXCERPT_TOKENS / 2, 0);
      return {
        text:
          (from > 0 ? '…' : '') +
          step.spell(tokenIds.subarray(from, from + EXCERPT_TOKENS)).text.join(''),
        special: false,
      };
    });
    byRollout.push(whole);
    tokenIds.forEach((id, token) => {
      const value = mask?.[token] === 0 ? NaN : of(data, token);
      if (!Number.isFinite(value)) return;
      const spelled = (): { text: string; special: boolean } => {
        const { text, special } = step.spell([id]);
        return { text: text[0], special: special.length > 0 };
      };
      const entry = byToken.get(id) ?? new Tally(spelled);
      byToken.set(id, entry);
      for (const tally of [entry, whole]) tally.add(value, { rollout, token });
    });
  }

  const [total, count] = (['total', 'count'] as const).map((field) =>
    byRollout.reduce((sum, tally) => sum + tally[field], 0),
  );
  const top = (tallies: readonly Tally[]): Culprit[] =>
    tallies
      .filter((tally) => tally.total > 0)
      .sort((a, b) => b.total - a.total)
      .slice(0, TOP)
      .map((tally) => ({
        ...tally.spelled(),
        share: tally.total / total,
        tokenShare: tally.count / count,
        place: tally.place,
      }));
  return {
    measures: ids.map((id) => ({ id, label: MEASURES[id].label })),
    measure,
    tokens: top([...byToken.values()]),
    rollouts: top(byRollout),
  };
}
