import { existsSync } from 'node:fs';
import { Faults } from '../platform/faults';
import { readRange } from '../platform/files';
import { asNumber, isCount, isObject, parseJson } from '../platform/json';
import { LineFollower, TOO_LONG } from '../platform/line-follower';
import type { Metrics } from '../run/metrics';

/** Both writers begin each line with its step. */
export function firstLoggedStep(path: string): number | undefined {
  const head = existsSync(path) ? new TextDecoder().decode(readRange(path, 0, 32)) : '';
  const step = /^\{"step": ?(\d+)/.exec(head)?.[1];
  return step === undefined ? undefined : Number(step);
}

/** Follows one attempt's metrics.jsonl into a run's metrics. */
export class MetricsFile {
  private readonly follower: LineFollower;
  private readonly faults = new Faults();
  /** The number of a line that was read before it had its ending. */
  private taken = 0;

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
  async readNew(): Promise<boolean> {
    const grew = await this.follower.readNew(({ text, number }) => {
      if (number === this.taken || text?.trim() === '') return;
      const fault = text === undefined ? TOO_LONG : this.add(text);
      if (fault) this.faults.add(`line ${number} ${fault}`);
    });
    // A whole record needs no line ending, and a part of one never parses.
    const { text, number = 0 } = this.follower.unfinished() ?? {};
    if (grew && text && number !== this.taken && this.add(text) === undefined) this.taken = number;
    return grew;
  }

  /** While the file is `growing`, an unfinished last line is no fault. */
  notices(growing: boolean): string[] {
    const { path } = this.follower;
    const last = this.follower.unfinished();
    const torn = !growing && last && last.number !== this.taken && last.text?.trim() !== '';
    return [
      ...this.faults.notices(path),
      ...(torn ? [`${path}: line ${last.number} is cut short and was skipped.`] : []),
    ];
  }

  /** Returns what is wrong with the line, if anything. */
  private add(line: string): string | undefined {
    let record: unknown;
    try {
      record = parseJson(line);
    } catch {
      return 'is not JSON';
    }
    if (!isObject(record) || !isCount(record.step) || !isObject(record.data)) {
      return 'has no whole "step" number and "data" object';
    }
    const values: [string, number][] = [];
    for (const name in record.data) {
      const value = asNumber(record.data[name]);
      if (value !== undefined) values.push([name, value]);
    }
    this.metrics.add(record.step, asNumber(record.time) ?? NaN, values);
    return undefined;
  }
}
