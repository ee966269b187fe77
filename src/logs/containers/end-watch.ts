import type { ConsoleLine, Ending } from '../../frameworks/log-readers';
import type { Log } from '../log';

/** An error counts as the end of the job only if at most this many lines follow it. */
const LINES_AFTER_END = 40;
const BAR_COUNT = /^(?:Train[\w ]*:)?\s*\d+%\|[^|]*\|\s*(\d+)\//;
const SLURM_END = /slurmstepd[\w-]*: error: .*(CANCELLED AT|oom[-_]kill).*/;

/** Watches for the end of the job: a traceback from the main process, or a message from Slurm or Ray. */
export class EndWatch {
  private ending: Ending | undefined;
  private applied: Ending | undefined;
  private inTraceback = false;
  private linesSince = 0;
  private previous = '';
  private progress = 0;

  line({ source, text }: ConsoleLine): void {
    if (text.trim() === '') return;
    this.linesSince++;
    // A dying process redraws its progress bar once more, but does not advance it.
    const count = Number(BAR_COUNT.exec(text)?.[1]);
    if (count > this.progress) this.survived();
    if (count >= 0) this.progress = count;
    if (source !== '') return;

    const plain = text.replace(/^\[rank\d+\]: /, '');
    const slurm = SLURM_END.exec(plain)?.[0];
    // The progress bar has no line ending, so a traceback can begin on the same line.
    if (plain.endsWith('Traceback (most recent call last):')) {
      this.inTraceback = !/Exception (ignored|in thread)|--- Logging error/.test(this.previous);
    } else if (slurm ?? (this.inTraceback && /^[\w.]+(Error|Exception)\b/.test(plain))) {
      // A launcher's own traceback, after the trainer's, says only that a child failed.
      const echo = this.ending !== undefined && plain.includes('ChildFailedError');
      if (!echo)
        this.ending = {
          status: 'failed',
          error: `The log ends in ${(slurm ?? plain).slice(0, 500)}`,
        };
      this.linesSince = 0;
    } else if (/Job '\S+' succeeded/.test(plain)) {
      this.ending = { status: 'finished' };
      this.linesSince = 0;
    }
    this.previous = plain;
  }

  survived(): void {
    this.ending = undefined;
    this.inTraceback = false;
  }

  /** Errors printed after the trainer's final message are only shutdown noise. */
  update(log: Log): void {
    if (log.ending?.status !== 'finished' || log.ending === this.applied) {
      log.ending = this.applied = this.linesSince <= LINES_AFTER_END ? this.ending : undefined;
    }
  }
}
