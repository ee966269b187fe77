// The tokens and rollouts that contribute most to one of a step's metrics.
import { unboundedK3 } from '../../rl/kl';
import { CLIP } from '../../rl/losses/policy-loss';
import { sum } from '../../rl/statistics';
import type { Step } from '../../run/step';
import { forEachYielding } from '../long-work';
import type { TokenPlace } from '../rollouts/selection';
import { slotOf, spellAlone, withRoomFor } from './by-token';
import { borrowTokenData, hasPasses, type TokenData } from './passes';

const TOP = 8;
const EXCERPT_TOKENS = 24;

interface Measure {
  readonly label: string;
  /** Stored signals. `passes` stands for the step's uses. */
  readonly needs: readonly string[];
  /** Adds each token's contribution to `parts`. Contributions are never negative, so shares of the total are meaningful. */
  readonly add: (data: TokenData, parts: Float64Array, step: Step) => void;
}

type Values = Float32Array | undefined;

/** With a signed KL estimator, tokens are ranked by absolute value. */
function addKl(parts: Float64Array, old: Values, other: Values, estimate = unboundedK3): void {
  if (!old || !other) parts.fill(NaN);
  else for (let t = 0; t < parts.length; t++) parts[t] += Math.abs(estimate(old[t] - other[t]));
}

const MEASURES = {
  kl: {
    label: 'KL to reference',
    needs: ['old_log_prob', 'ref_log_prob'],
    add: ({ tokens: { signals } }, parts, { tokenKl }) =>
      addKl(parts, signals.old_log_prob, signals.ref_log_prob, tokenKl?.of),
  },
  'kl-old': {
    label: 'KL to old policy',
    needs: ['passes'],
    add({ passes, tokens }, parts) {
      for (const { logProb } of passes) addKl(parts, tokens.signals.old_log_prob, logProb);
    },
  },
  clipping: {
    label: 'Clipping',
    needs: ['passes'],
    add({ passes }, parts) {
      for (const { clip } of passes)
        for (let t = 0; t < clip.length; t++) if (clip[t] !== CLIP.none) parts[t]++;
    },
  },
  entropy: {
    label: 'Entropy',
    needs: ['entropy'],
    add({ tokens: { signals } }, parts) {
      if (signals.entropy) parts.set(signals.entropy);
      else parts.fill(NaN);
    },
  },
  mismatch: {
    label: 'Rollout mismatch',
    needs: ['old_log_prob', 'rollout_log_prob'],
    add(
      {
        tokens: {
          signals: { old_log_prob: old, rollout_log_prob: sampler },
        },
      },
      parts,
    ) {
      for (let t = 0; t < parts.length; t++)
        parts[t] = old && sampler ? Math.abs(old[t] - sampler[t]) : NaN;
    },
  },
} satisfies Record<string, Measure>;

export type MeasureId = keyof typeof MEASURES;

export interface Contributor {
  readonly text: string;
  readonly special: boolean;
  /** The share of the metric's total over the step. */
  readonly share: number;
  /** The share of the step's tokens. */
  readonly tokenShare: number;
  /** The token with the largest contribution. */
  readonly place: TokenPlace;
}

export interface Attribution {
  readonly measures: readonly { readonly id: MeasureId; readonly label: string }[];
  readonly measure: MeasureId;
  /** By vocabulary entry. */
  readonly tokens: readonly Contributor[];
  readonly rollouts: readonly Contributor[];
}

/** A tally's numbers. The last three are of its largest token. */
const TOTAL = 0;
const COUNT = 1;
const MOST = 2;
const ROLLOUT = 3;
const TOKEN = 4;
const WIDTH = 5;

/** Returns whether that is the slot's first value. */
function tally(
  tallies: Float64Array,
  slot: number,
  value: number,
  rollout: number,
  token: number,
): boolean {
  const at = slot * WIDTH;
  const isFirst = tallies[at + COUNT]++ === 0;
  tallies[at + TOTAL] += value;
  if (isFirst || value > tallies[at + MOST]) {
    tallies[at + MOST] = value;
    tallies[at + ROLLOUT] = rollout;
    tallies[at + TOKEN] = token;
  }
  return isFirst;
}

function textAround(
  step: Step,
  { rollout, token }: TokenPlace,
): { text: string; special: boolean } {
  const from = Math.max(token - EXCERPT_TOKENS / 2, 0);
  const ids = step.tokens(rollout, [])?.ids.subarray(from, from + EXCERPT_TOKENS) ?? [];
  return { text: (from > 0 ? '…' : '') + step.spell(ids).text.join(''), special: false };
}

/** Undefined for a step with no tokens to rank. If the step lacks the measure, the first available measure is used. */
export async function attribute(
  step: Step,
  wanted: MeasureId | undefined,
): Promise<Attribution | undefined> {
  const recorded = [...step.signalNames, ...(hasPasses(step) ? ['passes'] : [])];
  const ids = (Object.keys(MEASURES) as MeasureId[]).filter((id) =>
    MEASURES[id].needs.every((name) => recorded.includes(name)),
  );
  const measure = ids.find((id) => id === wanted) ?? ids.at(0);
  if (!measure) return undefined;
  const { needs, add }: Measure = MEASURES[measure];

  let byToken: Float64Array = new Float64Array();
  const byRollout = new Float64Array(step.rollouts.length * WIDTH);
  const seen: number[] = [];
  await forEachYielding(step.rollouts, ({ index: rollout, useCount, replayed_from }) => {
    // As in the step's curves: updates cover what was trained on, and the rest what was sampled.
    const counts = needs.includes('passes') ? useCount > 0 : replayed_from === undefined;
    const data = counts ? borrowTokenData(step, rollout, 'all', needs) : undefined;
    if (!data) return;
    const { ids: tokenIds, mask } = data.tokens;
    const parts = new Float64Array(tokenIds.length);
    add(data, parts, step);
    byToken = withRoomFor(byToken, tokenIds, WIDTH);
    for (let token = 0; token < parts.length; token++) {
      if (mask?.[token] === 0 || !Number.isFinite(parts[token])) continue;
      if (tally(byToken, slotOf(tokenIds[token]), parts[token], rollout, token))
        seen.push(tokenIds[token]);
      tally(byRollout, rollout, parts[token], rollout, token);
    }
  });

  const rollouts = step.rollouts.map(({ index }) => index);
  const [total, count] = [TOTAL, COUNT].map((field) =>
    sum(rollouts.map((index) => byRollout[index * WIDTH + field])),
  );
  const top = (
    tallies: Float64Array,
    keys: number[],
    slot: (key: number) => number,
    spell: (key: number, place: TokenPlace) => Pick<Contributor, 'text' | 'special'>,
  ): Contributor[] => {
    const field = (key: number, name: number): number => tallies[slot(key) * WIDTH + name];
    return keys
      .filter((key) => field(key, TOTAL) > 0)
      .sort((a, b) => field(b, TOTAL) - field(a, TOTAL))
      .slice(0, TOP)
      .map((key) => {
        const place = { rollout: field(key, ROLLOUT), token: field(key, TOKEN) };
        return {
          ...spell(key, place),
          share: field(key, TOTAL) / total,
          tokenShare: field(key, COUNT) / count,
          place,
        };
      });
  };
  return {
    measures: ids.map((id) => ({ id, label: MEASURES[id].label })),
    measure,
    tokens: top(byToken, seen, slotOf, (id) => spellAlone(step, id)),
    rollouts: top(
      byRollout,
      rollouts,
      (index) => index,
      (_, place) => textAround(step, place),
    ),
  };
}
