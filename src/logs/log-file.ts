import { freshStats } from '../platform/byte-follower';
import { describeError, fileError } from '../platform/errors';
import { candidatesFor } from './containers';
import type { Reader } from './containers/format';
import { Log } from './log';

let revisions = 0;

/** A file that may be a log, followed as it grows, is cut or is replaced. */
export class LogFile {
  /** Undefined while the file is not a log. */
  log: Log | undefined;
  /** Why the file cannot be read, though it may be a log. `log` is then the last readable version. */
  failure: string | undefined;
  /** The file began like a log, and then could not be read. */
  damaged = false;
  /** Differs after every change, and between files. */
  revision = 0;
  size = -1;
  /** In seconds since 1970: when it last changed, and when it last changed with a new record. */
  modified = NaN;
  lastRecordTime = NaN;
  /** When this process last saw a new record arrive. */
  grewAt = -Infinity;

  private reader: Reader | undefined;
  private quiet = true;
  private reading = Promise.resolve();

  /** `thorough` is for a file that the user named. See `candidatesFor`. */
  constructor(
    readonly path: string,
    private readonly thorough: boolean,
  ) {}

  refresh(): Promise<void> {
    return (this.reading = this.reading.then(async () => {
      try {
        await this.readChanges();
      } catch (error) {
        const failure = describeError(fileError(this.path, error));
        if (failure !== this.failure) this.revision = ++revisions;
        this.failure = failure;
        this.reader = undefined;
      }
    }));
  }

  private async readChanges(): Promise<void> {
    const stats = freshStats(this.path);
    if (!stats) {
      this.size = -1;
      throw new Error('no such file or folder');
    }
    const first = Number.isNaN(this.modified);
    const modified = stats.mtimeMs / 1000;
    const changed = stats.size !== this.size || modified !== this.modified;
    // One extra read after a change picks up a last line that has no line ending.
    if (!changed && (this.quiet || !this.reader)) return;
    const editedInPlace = changed && stats.size === this.size;
    const before = this.extent();
    Object.assign(this, { size: stats.size, modified, quiet: first || !changed });

    if (editedInPlace || !this.reader || (await this.reader(this.quiet)) === 'rewritten')
      await this.startOver();
    this.failure = undefined;
    this.revision = ++revisions;
    if (this.extent() !== before) {
      this.lastRecordTime = modified;
      if (!first) this.grewAt = Date.now() / 1000;
    }
  }

  private extent(): string {
    const { metrics, rollouts = [] } = this.log ?? {};
    return [metrics?.records, ...[...rollouts].map(([, steps]) => steps.size)].join();
  }

  private async startOver(): Promise<void> {
    const { sample, formats } = candidatesFor(
      this.path,
      this.size,
      this.thorough || this.log !== undefined,
    );
    for (const format of formats) {
      this.damaged = true;
      const log = new Log(this.path, format.id);
      const reader = format.open(log, sample);
      await reader(this.quiet);
      this.damaged = false;
      if (!log.recognised) continue;
      log.metrics.compact();
      this.log = log;
      this.reader = reader;
      return;
    }
    // A log file that a restart has emptied keeps its format.
    this.log = this.log && new Log(this.path, this.log.format);
    this.reader = undefined;
  }
}
