import { requireEach } from '../options';
import type { Random } from '../random';
import { mean, sum } from '../statistics';

/** One response. It may carry anything else, and comes back as it is. */
export interface Trajectory {
  /** [tokens] */
  readonly advantages: ArrayLike<number>;
}

export interface AdaptiveSamplerOptions {
  /** In tokens. The default is 10,000. The latest step stays whole, however large. */
  readonly buffer_size?: number | undefined;
  /** How many steps older than the latest a response may be. The default is 8. */
  readonly max_age?: number | undefined;
  /** Above 1 flattens the priorities, and below 1 sharpens them. The default is 1. */
  readonly temperature?: number | undefined;
  /** False draws uniformly. The default is true. */
  readonly use_adaptive_weight?: boolean | undefined;
  /** Caps the weights, which biases the estimate. The default is no cap. */
  readonly max_weight?: number | null | undefined;
}

/** Each array is [draws]. */
export interface SampledBatch<T> {
  readonly trajectories: T[];
  /** The chance p that a draw gives this response. */
  readonly probabilities: number[];
  /** 1/(N·p), for N responses in the buffer. */
  readonly weights: number[];
}

/** As a share of the mean priority. A tiny ε would give the rarely drawn responses huge weights. */
const EPSILON = 0.1;

/**
 * A sliding window of responses, drawn with replacement with p ∝ (mean |A| + ε)^(1/temperature).
 * The mean of weight·f over the draws is an unbiased estimate of the mean of f over the buffer.
 */
export class OnPolicyAdaptiveSampler<T extends Trajectory = Trajectory> {
  private readonly entries: { trajectory: T; step: number; priority: number }[] = [];
  private tokens = 0;
  private readonly settings;

  constructor(options: AdaptiveSamplerOptions = {}) {
    const {
      buffer_size = 10_000,
      max_age = 8,
      temperature = 1,
      use_adaptive_weight = true,
    } = options;
    const max_weight = options.max_weight ?? Infinity;
    requireEach('above 0', { buffer_size, temperature });
    requireEach('at least 0', { max_age });
    requireEach('at least 1', { max_weight });
    this.settings = { buffer_size, max_age, temperature, use_adaptive_weight, max_weight };
  }

  /** Oldest first. */
  get trajectories(): T[] {
    return this.entries.map(({ trajectory }) => trajectory);
  }

  /** `step` is the training step that sampled it. Without one, only `buffer_size` bounds the window. */
  addTrajectory(trajectory: T, step?: number): void {
    const { entries, settings } = this;
    const { advantages } = trajectory;
    const priority = mean(Array.from(advantages, Math.abs));
    if (!Number.isFinite(priority))
      throw new RangeError(
        'A trajectory needs one finite advantage for each token, and one token at least.',
      );
    // NaN is in no step, and has no age.
    const now = step ?? NaN;
    if (now < (entries.at(-1)?.step ?? NaN))
      throw new RangeError(`Step ${now} comes after a later one.`);
    entries.push({ trajectory, step: now, priority });
    this.tokens += advantages.length;
    while (
      entries.length > 1 &&
      entries[0].step !== now &&
      (this.tokens > settings.buffer_size || now - entries[0].step > settings.max_age)
    ) {
      this.tokens -= entries.shift()?.trajectory.advantages.length ?? 0;
    }
  }

  sampleBatch(size: number, random: Random = Math.random): SampledBatch<T> {
    requireEach('a whole number above 0', { size });
    const { entries } = this;
    if (entries.length === 0) throw new RangeError('The buffer is empty. Add a trajectory first.');
    const masses = this.masses();
    let total = 0;
    const ends = masses.map((mass) => (total += mass));
    const drawn = Array.from({ length: size }, () => firstAbove(ends, random() * total));
    return {
      trajectories: drawn.map((i) => entries[i].trajectory),
      probabilities: drawn.map((i) => masses[i] / total),
      weights: drawn.map((i) =>
        Math.min(total / (entries.length * masses[i]), this.settings.max_weight),
      ),
    };
  }

  /** In proportion to p. The largest is 1, so that a low temperature cannot overflow. */
  private masses(): number[] {
    const priorities = this.entries.map(({ priority }) => priority);
    const epsilon = (EPSILON * sum(priorities)) / priorities.length;
    if (epsilon === 0 || !this.settings.use_adaptive_weight) return priorities.map(() => 1);
    const largest = priorities.reduce((a, b) => Math.max(a, b)) + epsilon;
    return priorities.map(
      (priority) => ((priority + epsilon) / largest) ** (1 / this.settings.temperature),
    );
  }
}

function firstAbove(rising: readonly number[], value: number): number {
  let low = 0;
  let high = rising.length - 1;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (rising[middle] > value) high = middle;
    else low = middle + 1;
  }
  return low;
}
