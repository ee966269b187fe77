export interface Series {
  /** Rising. */
  readonly step: number[];
  readonly value: number[];
}

export const MAX_SERIES = 20_000;

/** The first index whose entry is `target` or more. */
export function lowerBound(sorted: ArrayLike<number>, target: number): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < target) low = middle + 1;
    else high = middle;
  }
  return low;
}

function put(series: Series, step: number, value: number): void {
  const at = lowerBound(series.step, step);
  const replaced = Number(series.step[at] === step);
  series.step.splice(at, replaced, step);
  series.value.splice(at, replaced, value);
}

function cutFrom(series: Series, step: number): number[] {
  const at = lowerBound(series.step, step);
  series.value.splice(at);
  return series.step.splice(at);
}

export function valueAt(series: Series | undefined, step: number): number | undefined {
  const at = lowerBound(series?.step ?? [], step);
  return series?.step[at] === step ? series.value[at] : undefined;
}

/** A run's curves, by their logged names. */
export class Metrics {
  readonly series = new Map<string, Series>();
  /** Every logged step, with its time in seconds since 1970, or NaN. */
  readonly times: Series = { step: [], value: [] };
  /** Records read, superseded ones included. */
  records = 0;
  /** Whether a name was left out for being past `MAX_SERIES`. */
  overflowed = false;
  private readonly superseded = new Set<number>();

  /** Records of one step merge, and a later value wins. */
  add(step: number, time: number, values: Iterable<readonly [string, number]>): void {
    this.records++;
    put(this.times, step, time);
    for (const [name, value] of values) {
      if (!this.series.has(name) && this.series.size < MAX_SERIES) {
        this.series.set(name, { step: [], value: [] });
      }
      const series = this.series.get(name);
      if (series) put(series, step, value);
      else this.overflowed = true;
    }
  }

  /** A later attempt starts at `step`: forgets that step and all after it. */
  supersedeFrom(step: number): void {
    for (const dropped of cutFrom(this.times, step)) this.superseded.add(dropped);
    for (const [name, series] of this.series) {
      cutFrom(series, step);
      if (series.step.length === 0) this.series.delete(name);
    }
  }

  /** The steps that more than one attempt logged. */
  repeatedSteps(): number[] {
    return this.times.step.filter((step) => this.superseded.has(step));
  }
}
