// Whatever a job printed: records among progress bars, warnings and other processes' output.

import { stripVTControlCharacters } from 'node:util';
import type { Log } from '../../logs/log';
import type { Format } from '../format';
import { followLines, type TextLine } from '../lines';
import type { ConsoleLine, Dialect, DialectReader } from './dialect';
import { openRlhf } from './openrlhf';
import { trl } from './trl';
import { verl } from './verl';

const DIALECTS: readonly Dialect[] = [verl, openRlhf, trl];
const RAY_PREFIX = /^(.{0,80}?\((?:[\w.]+ )?pid=\d+(?:, ip=[^)]*)?\)) ?/;
/** A traceback ended the job only if little follows it. */
const LINES_AFTER_CRASH = 40;

export const looksLikeConsole = (text: string): boolean =>
  DIALECTS.some(({ marker }) => marker.test(text));

function clean({ text: raw, number }: TextLine): ConsoleLine {
  const text = raw.includes('\x1b') ? stripVTControlCharacters(raw) : raw;
  const prefix = text.includes('pid=') ? RAY_PREFIX.exec(text) : null;
  // A launcher may put a time or a rank before Ray's prefix.
  const source = prefix ? prefix[1].slice(prefix[1].lastIndexOf('(')) : '';
  return { source, text: text.slice(prefix?.[0].length), number };
}

/** Watches for a traceback of the main process at the end of the file. */
class CrashWatch {
  private error: string | undefined;
  private inTraceback = false;
  private linesSince = 0;
  private previous = '';
  private progress = 0;

  line({ source, text }: ConsoleLine): void {
    if (text.trim() === '') return;
    this.linesSince++;
    // A dying process draws its bar once more, but does not advance it.
    const count = Number(/^(?:Training Progress:)?\s*\d+%\|[^|]*\|\s*(\d+)\//.exec(text)?.[1]);
    if (count > this.progress) this.survived();
    if (count >= 0) this.progress = count;
    if (source !== '') return;
    const plain = text.replace(/^\[rank\d+\]: /, '');
    if (plain.startsWith('Traceback (most recent call last)')) {
      this.inTraceback = !/^Exception (ignored|in thread)|^--- Logging error/.test(this.previous);
    } else if (this.inTraceback && /^[\w.]+(Error|Exception)\b/.test(plain)) {
      // A launcher's own traceback, after the trainer's, says only that a child failed.
      if (!(plain.includes('ChildFailedError') && this.error)) this.error = plain.slice(0, 500);
      this.linesSince = 0;
    }
    this.previous = plain;
  }

  survived(): void {
    [this.error, this.inTraceback] = [undefined, false];
  }

  update(log: Log): void {
    if (log.ending?.status === 'finished') return;
    const crashed = this.error !== undefined && this.linesSince <= LINES_AFTER_CRASH;
    log.ending = crashed
      ? { status: 'failed', error: `The log ends in ${this.error ?? ''}` }
      : undefined;
  }
}

export const consoleLog: Format = {
  id: 'console',
  description:
    "console output of verl (step:1 - key:value), TRL ({'loss': …}) or OpenRLHF (Global step 1: {…})",
  mayBe: ({ text }) => text !== '',
  open(log) {
    // The first record decides whose log this is.
    let readers: readonly DialectReader[] = DIALECTS.map((dialect) => dialect.open(log));
    const crash = new CrashWatch();
    return followLines(log, {
      line(raw) {
        const line = clean(raw);
        const owner = readers.find((reader) => reader.line(line));
        if (owner) {
          readers = [owner];
          crash.survived();
        } else {
          crash.line(line);
        }
      },
      judge: (raw) => readers.map((reader) => reader.judge(clean(raw))).find(Boolean),
      flush() {
        for (const reader of readers) reader.flush?.();
        crash.update(log);
      },
    });
  },
};
