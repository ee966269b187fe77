export interface Series {
  /** Rising. */
  readonly step: number[];
  readonly value: number[];
}

export type Values = readonly (readonly [name: string, value: number])[];

export const MAX_SERIES = 20_000;
/** The most superseded stretches kept of one series. */
const MAX_STRETCHES = 50;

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
  const { length } = series.step;
  if (length === 0 || step > series.step[length - 1]) {
    series.step.push(step);
    series.value.push(value);
    return;
  }
  const at = lowerBound(series.step, step);
  const replaced = Number(series.step[at] === step);
  series.step.splice(at, replaced, step);
  series.value.splice(at, replaced, value);
}

function cutFrom(series: Series, step: number): Series {
  const at = lowerBound(series.step, step);
  return { step: series.step.splice(at), value: series.value.splice(at) };
}

/** A new series with the points of both. Where both have a step, `over` wins, unless `keep` says no. */
function merged(
  under: Series | undefined,
  over: Series,
  keep: (value: number) => boolean = () => true,
): Series {
  const { step = [], value = [] } = under ?? {};
  const result: Series = { step: [], value: [] };
  for (let i = 0, j = 0; i < step.length || j < over.step.length;) {
    const at = Math.min(step.at(i) ?? Infinity, over.step.at(j) ?? Infinity);
    result.step.push(at);
    result.value.push(
      over.step[j] === at && (step[i] !== at || keep(over.value[j])) ? over.value[j] : value[i],
    );
    if (step[i] === at) i++;
    if (over.step[j] === at) j++;
  }
  return result;
}

export function valueAt(series: Series | undefined, step: number): number | undefined {
  const at = lowerBound(series?.step ?? [], step);
  return series?.step[at] === step ? series.value[at] : undefined;
}

/** A run's curves, by their logged names. */
export class Metrics {
  readonly series = new Map<string, Series>();
  /** The stretches of each series that later attempts replaced. */
  readonly superseded = new Map<string, Series[]>();
  /** The step at which each attempt after the first began. */
  readonly restarts: number[] = [];
  /** Every logged step, with its time in seconds since 1970, or NaN. */
  times: Series = { step: [], value: [] };
  /** Records read, superseded ones included. */
  records = 0;
  /** Whether a name was left out for being past `MAX_SERIES`. */
  overflowed = false;
  private readonly repeated = new Set<number>();
  private sharesSteps = false;

  /** Records of one step merge, and a later value wins. */
  add(step: number, time: number, values: Values): void {
    this.unshare();
    this.records++;
    put(this.times, step, time);
    for (const [name, value] of values) {
      let series = this.series.get(name);
      if (!series && this.series.size < MAX_SERIES)
        this.series.set(name, (series = { step: [], value: [] }));
      if (series) put(series, step, value);
      else this.overflowed = true;
    }
  }

  /** A later attempt starts at `step`: sets aside that step and all after it. */
  supersedeFrom(step: number): void {
    this.unshare();
    if (this.records > 0) this.restarts.push(step);
    for (const dropped of cutFrom(this.times, step).step) this.repeated.add(dropped);
    for (const [name, series] of this.series) {
      const stretch = cutFrom(series, step);
      if (stretch.step.length > 0) this.setAside(name, [stretch]);
      if (series.step.length === 0) this.series.delete(name);
    }
  }

  markRepeated(step: number): void {
    this.repeated.add(step);
  }

  /** The steps that more than one attempt logged. */
  repeatedSteps(): number[] {
    return this.times.step.filter((step) => this.repeated.has(step));
  }

  /** Copies in all of `other`, whose values win. */
  absorb(other: Metrics): void {
    for (const [name, series] of other.series)
      this.series.set(name, merged(this.series.get(name), series));
    for (const [name, stretches] of other.superseded) this.setAside(name, stretches);
    for (const step of other.repeated) this.repeated.add(step);
    this.restarts.push(...other.restarts.filter((step) => !this.restarts.includes(step)));
    this.times = merged(this.times, other.times, Number.isFinite);
    this.records += other.records;
    this.overflowed ||= other.overflowed;
  }

  /** Series with the same steps share one list of them, until the next change. It halves their memory. */
  compact(): void {
    const lists = new Map([[this.times.step.length, this.times.step]]);
    for (const [name, { step, value }] of this.series) {
      const like = lists.get(step.length);
      if (!like) lists.set(step.length, step);
      const same = like?.every((at, i) => at === step[i]) ? like : step;
      this.series.set(name, { step: same, value: value.slice() });
    }
    this.sharesSteps = true;
  }

  private unshare(): void {
    if (!this.sharesSteps) return;
    this.sharesSteps = false;
    for (const [name, { step, value }] of this.series)
      this.series.set(name, { step: step.slice(), value });
  }

  private setAside(name: string, stretches: readonly Series[]): void {
    this.superseded.set(
      name,
      [...(this.superseded.get(name) ?? []), ...stretches].slice(-MAX_STRETCHES),
    );
  }
}
