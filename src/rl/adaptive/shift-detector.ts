import { requireEach } from '../options';
import { randomInteger, randomStream } from '../random';
import { mean, sum } from '../statistics';

export interface ShiftDetectorOptions {
  /** Responses remembered. The default is 1,000. */
  readonly window_size?: number | undefined;
  /** In standard deviations. The default is 0.1. */
  readonly shift_threshold?: number | undefined;
}

/** Each array is [responses]. */
export interface ShiftBatch {
  readonly rewards: readonly number[];
  /** Each response's mean value prediction. */
  readonly values?: readonly number[] | undefined;
  /** Responses with equal entries share a prompt. The default is a group for each. */
  readonly groups?: readonly (string | number)[] | undefined;
}

export interface Shift {
  /** False until there is enough to compare, and then the rest says nothing. */
  readonly ready: boolean;
  readonly shift_detected: boolean;
  /** The larger of the rewards' shift and the values', in standard deviations. */
  readonly shift_magnitude: number;
}

const NO_SHIFT: Shift = { ready: true, shift_detected: false, shift_magnitude: 0 };
/** Of the window. */
const RECENT_SHARE = 0.1;
const PERMUTATIONS = 1999;
/** For each of rewards and values, which keeps false alarms under 1% of checks. */
const SIGNIFICANCE = 0.003;

const responsesIn = (batches: readonly ShiftBatch[]): number =>
  sum(batches.map(({ rewards }) => rewards.length));

/** [groups][responses] */
function grouped(batches: readonly ShiftBatch[], channel: 'rewards' | 'values'): number[][] {
  return batches.flatMap((batch) => {
    const members = new Map<string | number, number[]>();
    batch[channel]?.forEach((value, i) => {
      const group = batch.groups?.[i] ?? i;
      if (!members.get(group)?.push(value)) members.set(group, [value]);
    });
    return [...members.values()];
  });
}

/** Exactly 0 for equal values. */
function deviation(values: readonly number[]): number {
  const offsets = values.map((value) => value - values[0]);
  const centre = mean(offsets);
  return Math.sqrt(mean(offsets.map((offset) => (offset - centre) ** 2)));
}

/**
 * Whether the recent means lie further from the overall mean than nearly every random choice of as
 * many does. A permutation test holds its level on any distribution, and a t-test does not on rare successes.
 */
function isSignificant(earlier: readonly number[], recent: readonly number[]): boolean {
  const pool = [...recent, ...earlier];
  const centre = mean(pool);
  const distance = (): number => Math.abs(mean(pool.slice(0, recent.length)) - centre);
  // A tie counts against a shift, also when rounding breaks it.
  const observed = distance() * (1 - 1e-9);
  const random = randomStream('permutations');
  let asFar = 1;
  for (let round = 0; round < PERMUTATIONS; round++) {
    for (let i = 0; i < recent.length; i++) {
      const j = randomInteger(random, i, pool.length - 1);
      [pool[i], pool[j]] = [pool[j], pool[i]];
    }
    if (distance() >= observed && ++asFar > SIGNIFICANCE * (PERMUTATIONS + 1)) return false;
  }
  return true;
}

/**
 * Compares the latest responses with the rest of a window. A shift must pass the threshold and be
 * significant. The test is on group means, since the responses to one prompt are correlated.
 */
export class DistributionShiftDetector {
  private readonly window: ShiftBatch[] = [];
  private readonly size: number;
  private readonly threshold: number;

  constructor({ window_size = 1000, shift_threshold = 0.1 }: ShiftDetectorOptions = {}) {
    requireEach('a whole number above 0', { window_size });
    requireEach('at least 0', { shift_threshold });
    this.size = window_size;
    this.threshold = shift_threshold;
  }

  /** Oldest first. Giving them to a new detector restores this one. */
  get batches(): readonly ShiftBatch[] {
    return [...this.window];
  }

  /** Adds whole groups, such as a step's. The window always holds the last two batches. */
  update({ rewards, values, groups }: ShiftBatch): void {
    if ([values, groups].some((column) => column && column.length !== rewards.length)) {
      throw new RangeError('values and groups need one entry for each reward.');
    }
    if (![...rewards, ...(values ?? [])].every(Number.isFinite))
      throw new RangeError('Rewards and values must be finite.');
    const { window } = this;
    window.push({
      rewards: [...rewards],
      values: values && [...values],
      groups: groups && [...groups],
    });
    while (window.length > 2 && responsesIn(window.slice(1)) >= this.size) window.shift();
  }

  /** The latest is a tenth of the window, in whole batches. As many responses must have come before it. */
  detectShift(): Shift {
    const needed = RECENT_SHARE * this.size;
    let cut = this.window.length;
    for (let taken = 0; cut > 0 && taken < needed;) taken += this.window[--cut].rewards.length;
    const parts = [this.window.slice(0, cut), this.window.slice(cut)];
    if (responsesIn(parts[0]) < needed) return { ...NO_SHIFT, ready: false };

    const shifts = (['rewards', 'values'] as const).map((channel): Shift => {
      const [earlier, recent] = parts.map((batches) => grouped(batches, channel));
      const before = earlier.flat();
      const now = recent.flat();
      // A constant history has no deviation of its own to measure by.
      const unit = deviation(before) || deviation([...before, ...now]);
      if (before.length === 0 || now.length === 0 || unit === 0) return NO_SHIFT;
      const shift_magnitude = Math.abs(mean(now) - mean(before)) / unit;
      return {
        ready: true,
        shift_magnitude,
        shift_detected:
          shift_magnitude > this.threshold && isSignificant(earlier.map(mean), recent.map(mean)),
      };
    });
    return {
      ready: true,
      shift_detected: shifts.some((shift) => shift.shift_detected),
      shift_magnitude: Math.max(...shifts.map((shift) => shift.shift_magnitude)),
    };
  }
}
