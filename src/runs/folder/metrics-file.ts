import { asNumber, isCount, isObject, parseJson } from '../io/json';
import { LineFollower, MAX_LINE_LENGTH } from '../io/line-follower';
import type { Metrics } from '../metrics';

/** Follows one attempt's metrics.jsonl into a run's metrics. */
export class MetricsFile {
  private readonly follower: LineFollower;
  private firstFault: string | undefined;
  private faults = 0;

  constructor(
    path: string,
    private readonly metrics: Metrics,
  ) {
    this.follower = new LineFollower(path);
  }

  wasRewritten(): boolean {
    return this.follower.wasRewritten();
  }

  /** Returns whether there was anything new. */
  readNew(): boolean {
    const grew = this.follower.readNew({
      line: (text, number) => {
        const fault = text.trim() === '' ? undefined : this.add(text);
        if (fault) this.skip(number, fault);
      },
      tooLong: (number) => {
        this.skip(number, `is over the limit of ${MAX_LINE_LENGTH} characters`);
      },
    });
    // A whole record needs no line ending, and a part of one never parses.
    if (grew && this.add(this.follower.unfinished) === undefined) this.follower.unfinished = '';
    return grew;
  }

  /** While the file is `growing`, an unfinished last line is no fault. */
  notices(growing: boolean): string[] {
    const { path, unfinished, nextLine } = this.follower;
    const notices: string[] = [];
    if (this.firstFault) {
      const others = this.faults > 1 ? `, as were ${this.faults - 1} more` : '';
      notices.push(`${path}: ${this.firstFault} and was skipped${others}.`);
    }
    if (!growing && unfinished.trim() !== '') {
      notices.push(`${path}: line ${nextLine} is cut short and was skipped.`);
    }
    return notices;
  }

  private skip(line: number, fault: string): void {
    this.firstFault ??= `line ${line} ${fault}`;
    this.faults++;
  }

  /** Returns what is wrong with the line, if anything. */
  private add(line: string): string | undefined {
    let record: unknown;
    try {
      // Files that were joined keep a byte-order mark at each seam, which trim() removes.
      record = parseJson(line.trim());
    } catch {
      return 'is not JSON';
    }
    if (!isObject(record) || !isCount(record.step) || !isObject(record.data)) {
      return 'has no whole "step" number and "data" object';
    }
    const values: [string, number][] = [];
    for (const [name, logged] of Object.entries(record.data)) {
      const value = asNumber(logged);
      if (value !== undefined) values.push([name, value]);
    }
    this.metrics.add(record.step, asNumber(record.time) ?? NaN, values);
    return undefined;
  }
}
