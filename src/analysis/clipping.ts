import { CLIP, CLIP_STATES, type ClipSettings, type ClipState } from '../rl/losses/policy-loss';
import { clamp } from '../rl/statistics';
import { lastStepOf, type MicroBatch, type Step } from '../runs/step';
import { usablePass } from './batch-view';
import { hasPasses, passCount, tokenData, type Pass, type PassChoice } from './passes';
import type { TokenPlace } from './selection';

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

function byState<T>(make: () => T): ByState<T> {
  return { none: make(), high: make(), low: make(), dual: make() };
}

/** Keeps an evenly spaced sample of a stream of unknown length. */
class EvenSample<T> {
  items: T[] = [];
  private seen = 0;
  private stride = 1;

  offer(make: () => T): void {
    if (this.seen++ % this.stride !== 0) return;
    if (this.items.push(make()) <= MAX_POINTS) return;
    this.items = this.items.filter((_, i) => i % 2 === 0);
    this.stride *= 2;
  }
}

/** Covers the bounds and every ratio up to `FARTHEST`, in bins of a round width. */
function histogramRange(
  settings: ClipSettings,
  passes: Iterable<Pass>,
): { from: number; binWidth: number } {
  let [low, high] = [
    Math.max(1 - 1.5 * settings.clip_ratio_low, 0),
    1 + 1.5 * settings.clip_ratio_high,
  ];
  for (const { ratio } of passes) {
    for (const value of ratio)
      if (!Number.isNaN(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  const span = Math.max(Math.min(high, FARTHEST) - low, 1e-4);
  const magnitude = 10 ** Math.floor(Math.log10(span / BINS));
  const binWidth =
    ([1, 2, 2.5, 5].find((n) => n * magnitude * (BINS - 1) > span) ?? 10) * magnitude;
  return { from: 1 - Math.ceil((1 - low) / binWidth - 1e-9) * binWidth, binWidth };
}

function* passesIn(step: Step, choice: PassChoice): Generator<Pass> {
  for (const { index, useCount } of step.rollouts)
    if (useCount > 0) yield* tokenData(step, index, choice)?.passes ?? [];
}

/** Undefined for a step that has no updates to show. */
export function clippingView(step: Step, choice: PassChoice): ClippingView | undefined {
  const settings = step.microBatches.at(-1);
  if (!settings || !hasPasses(step)) return undefined;
  const pass = usablePass(step, choice);
  const { from, binWidth } = histogramRange(settings, passesIn(step, pass));
  const bins = byState(() => new Array<number>(BINS).fill(0));
  const counts = byState(() => 0);
  let beyond = 0;
  const [free, held] = [new EvenSample<RatioPoint>(), new EvenSample<RatioPoint>()];
  const byToken = new Map<number, { counts: ByState<number>; first?: TokenPlace }>();
  const spell = (id: number): { text: string; special: boolean } => {
    const { text, special } = step.spell([id]);
    return { text: text[0], special: special.length > 0 };
  };

  for (const { index: rollout, useCount } of step.rollouts) {
    const data = useCount > 0 ? tokenData(step, rollout, pass) : undefined;
    if (!data) continue;
    const { ids, mask, signals } = data.tokens;
    for (const { ratio, clip } of data.passes) {
      ids.forEach((id, token) => {
        if (mask?.[token] === 0 || Number.isNaN(ratio[token])) return;
        const state = CLIP_STATES[clip[token]];
        counts[state]++;
        if (ratio[token] >= from + BINS * binWidth) beyond++;
        bins[state][clamp(Math.floor((ratio[token] - from) / binWidth), 0, BINS - 1)]++;

        const tally = byToken.get(id) ?? { counts: byState(() => 0) };
        byToken.set(id, tally);
        tally.counts[state]++;
        if (clip[token] !== CLIP.none) tally.first ??= { rollout, token };

        (clip[token] === CLIP.none ? free : held).offer(() => ({
          rollout,
          token,
          text: spell(id).text,
          probability: Math.exp(signals.old_log_prob?.[token] ?? NaN),
          ratio: ratio[token],
          clip: state,
        }));
      });
    }
  }

  const clippedIn = ({ counts: n }: ClippedToken): number => n.high + n.low + n.dual;
  const mostClipped = [...byToken]
    .flatMap(([id, tally]) =>
      tally.first ? [{ ...spell(id), counts: tally.counts, first: tally.first }] : [],
    )
    .sort((a, b) => clippedIn(b) - clippedIn(a))
    .slice(0, TOP_TOKENS);
  return {
    step: step.step,
    lastStep: lastStepOf(step),
    passCount: passCount(step),
    pass,
    settings,
    counts,
    histogram: { from, binWidth, bins, beyond },
    points: [...free.items, ...held.items],
    mostClipped,
  };
}
