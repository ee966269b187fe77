import { CLIP, CLIP_STATES, type ClipSettings, type ClipState } from '../../rl/losses/policy-loss';
import { sum } from '../../rl/statistics';
import { lastStepOf, type MicroBatch, type Step } from '../../run/step';
import { forEachYielding } from '../long-work';
import type { TokenPlace } from '../rollouts/selection';
import { usablePass } from './batch-view';
import { slotOf, spellAlone, withRoomFor } from './by-token';
import {
  borrowTokenData,
  hasPasses,
  passCount,
  type Pass,
  type PassChoice,
  type TokenData,
} from './passes';

const BINS = 80;
const FARTHEST = 4;
/** The most points drawn of clipped tokens, and of the others. */
const MAX_POINTS = 2000;
const TOP_TOKENS = 10;

type ByState<T> = Record<ClipState, T>;

export interface RatioPoint extends TokenPlace {
  readonly text: string;
  readonly probability: number;
  readonly ratio: number;
  readonly clip: ClipState;
}

export interface ClippedToken {
  readonly text: string;
  readonly special: boolean;
  readonly counts: Readonly<ByState<number>>;
  /** Where it was first clipped. */
  readonly first: TokenPlace;
}

/** Every count is of tokens in a pass, so a token that is trained on twice counts twice. */
export interface ClippingView {
  readonly step: number;
  readonly lastStep: number;
  readonly passCount: number;
  readonly pass: PassChoice;
  /** Those of the step's last update. */
  readonly settings: MicroBatch;
  readonly counts: Readonly<ByState<number>>;
  /** The last bin also takes the `beyond` ratios that lie past it. */
  readonly histogram: {
    readonly from: number;
    readonly binWidth: number;
    readonly beyond: number;
    readonly bins: ByState<number[]>;
  };
  readonly points: readonly RatioPoint[];
  readonly mostClipped: readonly ClippedToken[];
}

function byState<T>([none, high, low, dual]: readonly T[]): ByState<T> {
  return { none, high, low, dual };
}

/** Keeps an evenly spaced sample of a stream of unknown length. */
class EvenSample<T> {
  items: T[] = [];
  private seen = 0;
  private stride = 1;

  /** Call it for each item of the stream, and `add` those that it wants. */
  wantsNext(): boolean {
    return (this.seen++ & (this.stride - 1)) === 0;
  }

  add(item: T): void {
    if (this.items.push(item) <= MAX_POINTS) return;
    this.items = this.items.filter((_, i) => i % 2 === 0);
    this.stride *= 2;
  }
}

type Visit = (pass: Pass, tokens: TokenData['tokens'], rollout: number) => void;

const forEachPass = (step: Step, choice: PassChoice, visit: Visit): Promise<void> =>
  forEachYielding(step.rollouts, ({ index, useCount }) => {
    const data = useCount > 0 ? borrowTokenData(step, index, choice) : undefined;
    if (data) for (const pass of data.passes) visit(pass, data.tokens, index);
  });

/** Covers the bounds and every ratio up to `FARTHEST`, in bins of a round width. */
async function histogramRange(
  step: Step,
  choice: PassChoice,
  settings: ClipSettings,
): Promise<{ from: number; binWidth: number }> {
  let low = Math.max(1 - 1.5 * settings.clip_ratio_low, 0);
  let high = 1 + 1.5 * settings.clip_ratio_high;
  await forEachPass(step, choice, ({ ratio }) => {
    let least = low;
    let most = high;
    for (let t = 0; t < ratio.length; t++) {
      if (ratio[t] < least) least = ratio[t];
      if (ratio[t] > most) most = ratio[t];
    }
    low = least;
    high = most;
  });
  const span = Math.max(Math.min(high, FARTHEST) - low, 1e-4);
  const magnitude = 10 ** Math.floor(Math.log10(span / BINS));
  const binWidth =
    ([1, 2, 2.5, 5].find((n) => n * magnitude * (BINS - 1) > span) ?? 10) * magnitude;
  return { from: 1 - Math.ceil((1 - low) / binWidth - 1e-9) * binWidth, binWidth };
}

/** Undefined for a step that has no updates to show. */
export async function clippingView(
  step: Step,
  choice: PassChoice,
): Promise<ClippingView | undefined> {
  const settings = step.microBatches.at(-1);
  if (!settings || !hasPasses(step)) return undefined;
  const pass = usablePass(step, choice);
  const { from, binWidth } = await histogramRange(step, pass, settings);
  const bins = CLIP_STATES.map(() => new Array<number>(BINS).fill(0));
  let beyond = 0;
  const free = new EvenSample<RatioPoint>();
  const clipped = new EvenSample<RatioPoint>();
  let byToken: Float64Array = new Float64Array();
  const firstClipped = new Map<number, TokenPlace>();

  await forEachPass(step, pass, ({ ratio, clip }, { ids, mask, signals }, rollout) => {
    const sums = (byToken = withRoomFor(byToken, ids, CLIP_STATES.length));
    for (let token = 0; token < ids.length; token++) {
      if (mask?.[token] === 0 || Number.isNaN(ratio[token])) continue;
      const state = clip[token];
      const bin = Math.floor((ratio[token] - from) / binWidth);
      if (bin >= BINS) beyond++;
      bins[state][bin < 0 ? 0 : bin >= BINS ? BINS - 1 : bin]++;

      const isFirst = sums[slotOf(ids[token]) * CLIP_STATES.length + state]++ === 0;
      if (isFirst && state !== CLIP.none && !firstClipped.has(ids[token]))
        firstClipped.set(ids[token], { rollout, token });

      const sample = state === CLIP.none ? free : clipped;
      if (!sample.wantsNext()) continue;
      sample.add({
        rollout,
        token,
        text: spellAlone(step, ids[token]).text,
        probability: Math.exp(signals.old_log_prob?.[token] ?? NaN),
        ratio: ratio[token],
        clip: CLIP_STATES[state],
      });
    }
  });

  const mostClipped = [...firstClipped]
    .map(([id, first]) => {
      const counts = CLIP_STATES.map(
        (_, state) => byToken[slotOf(id) * CLIP_STATES.length + state],
      );
      return { id, first, counts, clipped: sum(counts) - counts[CLIP.none] };
    })
    .sort((a, b) => b.clipped - a.clipped)
    .slice(0, TOP_TOKENS)
    .map(({ id, counts, first }) => ({ ...spellAlone(step, id), counts: byState(counts), first }));
  return {
    step: step.step,
    lastStep: lastStepOf(step),
    passCount: passCount(step),
    pass,
    settings,
    counts: byState(bins.map(sum)),
    histogram: { from, binWidth, bins: byState(bins), beyond },
    points: [...free.items, ...clipped.items],
    mostClipped,
  };
}
