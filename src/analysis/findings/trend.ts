// One series, with noise estimates for testing whether a change is significant.
import { clamp, mean, sum } from '../../rl/statistics';

/** Consecutive points. */
export interface Stretch {
  readonly steps: readonly [first: number, last: number];
  readonly values: readonly number[];
  readonly mean: number;
  /** The index of the first point. */
  readonly index: number;
}

/** With fewer points than this, a rule gives no verdict. */
export const ENOUGH = 10;
/** The significance threshold, in standard errors. Rules test many windows of many series, so chance alone often gives 2 or 3. */
const SURE = 4;

/** The number of points on each side of a change that are used to estimate noise. */
const HISTORY = 60;

/** An upper bound for noise estimated from few points. The factor approximates what Student's t adds to `SURE`. */
export const atWorst = (noise: number, points: number): number => noise * (1 + 8 / points);

export const shareOf = (values: readonly number[], test: (value: number) => boolean): number =>
  values.filter(test).length / values.length;

export const median = (values: readonly number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1];

const bendAt = (values: readonly number[], i: number): number =>
  Math.abs(values[i] - 2 * values[i - 1] + values[i - 2]);

const bendsOf = (values: readonly number[]): number[] =>
  values.slice(2).map((_, i) => bendAt(values, i + 2));

/** The residuals of a least-squares line. */
function residuals(values: readonly number[]): number[] {
  const centre = mean(values);
  const places = values.map((_, i) => i - (values.length - 1) / 2);
  const slope = sum(places.map((x, i) => x * values[i])) / sum(places.map((x) => x * x));
  return values.map((value, i) => value - centre - slope * places[i]);
}

/** The finite points of one series. */
export class Trend {
  readonly step: readonly number[];
  readonly value: readonly number[];
  /** The std of one point around the trend. It is estimated from second differences, so a slope does not inflate it. */
  readonly noise: number;

  constructor(
    readonly name: string,
    series: { readonly step: readonly number[]; readonly value: readonly number[] },
  ) {
    const isWhole = series.value.every(Number.isFinite);
    this.step = isWhole
      ? series.step
      : series.step.filter((_, i) => Number.isFinite(series.value[i]));
    const value = (this.value = isWhole ? series.value : series.value.filter(Number.isFinite));
    let bent = 0;
    for (let i = 2; i < value.length; i++) bent += bendAt(value, i);
    // For a normal variable, E|x| = √(2/π) · std, and a second difference has 6 times the variance of one point.
    this.noise =
      value.length > 2
        ? ((bent / (value.length - 2)) * Math.sqrt(Math.PI / 2)) / Math.sqrt(6)
        : Infinity;
  }

  get length(): number {
    return this.value.length;
  }

  /** Like `noise`, but for means of many points. It is larger when errors are autocorrelated, as with sorted prompts. */
  get blockNoise(): number {
    const size = Math.floor(this.width / 3);
    if (size < 3) return this.noise;
    const means = Array.from(
      { length: Math.floor(this.length / size) },
      (_, i) => this.stretch(i * size, size).mean,
    );
    // The median is robust to a real drop. For a normal variable, the median of |x| is 0.6745 · std.
    return Math.max(this.noise, (median(bendsOf(means)) / 0.6745) * Math.sqrt(size / 6));
  }

  /**
   * As `blockNoise`, from the scatter on both sides of a change: up to the end of `before`, and from the
   * start of `after`. It errs on the high side where those points are few.
   */
  noiseAround(before: Stretch, after: Stretch): number {
    const end = before.index + before.values.length;
    const reach = Math.max(HISTORY, 2 * this.width);
    const errors = [
      this.value.slice(Math.max(end - reach, 0), end),
      this.value.slice(after.index, after.index + reach),
    ].flatMap(residuals);
    const n = errors.length;
    const squares = sum(errors.map((error) => error ** 2));
    if (squares === 0) return 0;
    // Autocorrelation ρ widens a mean's standard error by √((1 + ρ) / (1 − ρ)). A short series underestimates ρ.
    const seen = sum(errors.slice(1).map((error, i) => error * errors[i])) / squares;
    const rho = clamp(seen + (2 + 4 * seen) / n, 0, 0.9);
    const widening = Math.min((1 + rho) / (1 - rho), this.width);
    const estimate = Math.max(Math.sqrt((squares / (n - 4)) * widening), this.noise);
    return atWorst(estimate, n);
  }

  /** The number of points in one window. */
  get width(): number {
    return this.length < ENOUGH
      ? Math.min(2, this.length)
      : clamp(Math.round(this.length / 10), 5, 50);
  }

  stretch(index: number, count: number): Stretch {
    const values = this.value.slice(index, index + count);
    return {
      index,
      values,
      mean: mean(values),
      steps: [this.step[index], this.step[index + values.length - 1]],
    };
  }

  /** The first window. It is short, because the first steps change fastest. */
  get start(): Stretch {
    return this.stretch(0, Math.ceil(this.width / 2));
  }

  get end(): Stretch {
    return this.last(this.width);
  }

  last(count: number): Stretch {
    return this.stretch(Math.max(this.length - count, 0), count);
  }

  /** The points within the step range, or the next point after the range if there are none. */
  during([first, last]: readonly [number, number]): Stretch {
    const from = this.step.findIndex((step) => step >= first);
    const index = from < 0 ? this.length - 1 : from;
    return this.stretch(
      index,
      Math.max(this.step.findLastIndex((step) => step <= last) + 1 - index, 1),
    );
  }

  /** The value at the step or the last step before it. Falls back to the first value. */
  asOf(step: number): number {
    return this.value[
      Math.max(
        this.step.findLastIndex((at) => at <= step),
        0,
      )
    ];
  }

  /** Windows that overlap by half, from `start` to `end`. */
  get moments(): Stretch[] {
    const stride = Math.ceil(this.width / 2);
    const count = Math.max(Math.ceil((this.length - this.width) / stride) - 1, 0);
    return [
      this.start,
      ...Array.from({ length: count }, (_, i) => this.stretch((i + 1) * stride, this.width)),
      this.end,
    ];
  }

  get peak(): Stretch {
    return this.moments.reduce((best, moment) => (moment.mean > best.mean ? moment : best));
  }

  /** Whether `high` lies above `low` by more than noise explains. */
  exceeds(high: Stretch, low: Stretch, noise = this.noise): boolean {
    return (
      high.mean - low.mean >
      SURE * noise * Math.sqrt(1 / high.values.length + 1 / low.values.length)
    );
  }

  /** The longest stretch in which the test holds for the median of each five points. */
  longest(test: (value: number) => boolean): Stretch | undefined {
    let best = { from: 0, count: 0 };
    let from = 0;
    this.value.forEach((_, i) => {
      if (!test(median(this.value.slice(Math.max(i - 2, 0), i + 3)))) from = i + 1;
      else if (i + 1 - from >= best.count) best = { from, count: i + 1 - from };
    });
    return best.count > 0 ? this.stretch(best.from, best.count) : undefined;
  }

  /** The last points, at least `ENOUGH`, if `share` of them pass the test. The stretch extends back as far as that remains true. */
  lately(test: (value: number) => boolean, share = 0.8): Stretch | undefined {
    const least = Math.max(ENOUGH, this.width);
    if (this.length < least || shareOf(this.last(least).values, test) < share) return undefined;
    let from = this.length - least;
    while (
      from > 0 &&
      shareOf(this.value.slice(Math.max(from - ENOUGH, 0), from), test) >= 0.8 * share
    )
      from = Math.max(from - ENOUGH, 0);
    while (from < this.length - least && !test(this.value[from])) from++;
    return this.stretch(from, this.length - from);
  }
}

/** The names of the trends that are defined. */
export const names = (...trends: (Trend | undefined)[]): string[] =>
  trends.flatMap((trend) => trend?.name ?? []);
