// The Hugging Face trainer prints a Python dict for each record, with no step. The step is on the
// progress bar, which is drawn again just after the dict. The bar before it can lag, on fast steps.

import { asString, isObject } from '../../platform/json';
import { parsePython } from '../../platform/python-literals';
import type { Values } from '../../run/metrics';
import { numbersIn, stepOf } from '../../run/values';
import {
  NOTHING_READ,
  type ConsoleDialect,
  type ConsoleLine,
  type ConsoleReader,
  type ConsoleReading,
  type LastLine,
  type LogRecord,
} from '../log-readers';

const RECORD_START = /\{['"][^'"]{1,100}['"]: /;
const KNOWN_KEY =
  /['"](loss|eval_\w*loss|eval_runtime|train_runtime|objective\/kl|reward_std)['"]: /i;
/** The trainer's bar has no label, or a plain one. Those that load, tokenize and generate have others. */
const BAR = /^(?:Train(?:ing)?:)?\s*\d+%\|[^|]*\|\s*(\d{1,15})\/(\d{1,15}) \[/;

interface Printed {
  readonly values: Values;
  readonly training: boolean;
  /** How many times the bar had started again. */
  readonly attempt: number;
  step: number | undefined;
}

/** With buffered output, dicts arrive in lumps, long after their bars. Then a step is used twice. */
function followsBar(record: Printed, previous: Printed | undefined): boolean {
  if (record.step === undefined) return false;
  return (
    !record.training || previous?.attempt !== record.attempt || record.step > (previous.step ?? 0)
  );
}

class TrlConsole implements ConsoleReader {
  private readonly records: Printed[] = [];
  private written = 0;
  private lastTraining: Printed | undefined;
  /** Each bar's count, by its total, the latest last. */
  private readonly bars = new Map<number, number>();
  private attempt = 0;
  /** The record that the next bar belongs to. */
  private awaitingBar: Printed | undefined;
  private corrected = false;
  /** The records cannot be matched to the bar, and are numbered from 1. */
  private numbered = false;
  private totalSteps: number | undefined;

  line({ text, number }: ConsoleLine): ConsoleReading {
    const bar = BAR.exec(text);
    if (bar) this.bar(Number(bar[1]), Number(bar[2]));
    else if (text.trim() !== '') this.awaitingBar = undefined;

    if (!KNOWN_KEY.test(text)) return NOTHING_READ;
    const start = text.search(RECORD_START);
    const dict = parsePython(text.slice(Math.max(start, 0)));
    if (!isObject(dict)) {
      const fault: LogRecord = { kind: 'fault', what: `line ${number} is not a whole record` };
      return text.startsWith('{') ? { records: [fault], heldValues: false } : NOTHING_READ;
    }
    const { step: named, ...logged } = dict;
    // ms-swift's trainer writes "5/20".
    const ownStep = stepOf(named ?? asString(dict['global_step/max_steps'])?.split('/')[0]);
    const values = numbersIn(logged);
    // Another program's dict may have a `loss` too.
    if (values.length < 2 || Object.values(dict).some(isObject)) return NOTHING_READ;

    const names = values.map(([name]) => name.toLowerCase());
    const summary = names.includes('train_runtime');
    const training = !summary && !names.some((name) => name.startsWith('eval_'));
    if (training) this.adoptLatestBar();
    // An evaluation before training has a bar of its own, inside the trainer's.
    const total = this.totalSteps ?? [...this.bars.keys()].at(0) ?? NaN;
    // PPO has a loop of its own, which logs before its bar moves. Online DPO has the usual one.
    const ahead = Number(names.includes('objective/kl') && !names.includes('rewards/margins'));
    const count = this.bars.get(total);
    const step = ownStep ?? (count === undefined ? undefined : count + ahead);
    // A second rank or a logger may print the same record.
    const previous = this.records.at(-1);
    if (step !== undefined && previous?.step === step && String(previous.values) === String(values))
      return { records: [], heldValues: true };
    this.records.push({ values, training, attempt: this.attempt, step });
    this.awaitingBar = ownStep === undefined && !ahead ? this.records.at(-1) : undefined;
    const records: LogRecord[] = [{ kind: 'format', format: 'trl-console' }];
    if (summary || training)
      records.push({ kind: 'ending', ending: summary ? { status: 'finished' } : undefined });
    return { records, heldValues: true };
  }

  judge({ text }: ConsoleLine): LastLine | undefined {
    const start = text.search(RECORD_START);
    if (start >= 0) return parsePython(text.slice(start)) ? 'whole' : 'torn';
    // The bar after the last record never gets a line ending. Seeing it twice does no harm.
    const bar = BAR.exec(text);
    if (bar) this.bar(Number(bar[1]), Number(bar[2]));
    return undefined;
  }

  flush(): LogRecord[] {
    let flushed = this.corrected ? [this.retract(false)] : [];
    while (this.written < this.records.length) {
      const record = this.records[this.written++];
      if (this.numbered) {
        flushed.push({ kind: 'values', step: this.written, values: record.values });
      } else if (followsBar(record, this.lastTraining)) {
        flushed.push({ kind: 'values', step: record.step ?? 0, values: record.values });
        if (record.training) this.lastTraining = record;
      } else {
        flushed = [this.retract(true)];
      }
    }
    if (this.totalSteps !== undefined)
      flushed.push({ kind: 'total steps', steps: this.totalSteps });
    return flushed;
  }

  /** Just before a training record, the latest bar is the trainer's. A resume may change its total. */
  private adoptLatestBar(): void {
    const latest = [...this.bars.keys()].at(-1);
    const stalled =
      this.bars.get(this.totalSteps ?? NaN) === this.records.findLast((r) => r.training)?.step;
    const running = latest !== undefined && this.bars.get(latest) !== latest;
    if (latest === this.totalSteps || !(this.totalSteps === undefined || (stalled && running)))
      return;
    this.totalSteps = latest;
    this.attempt++;
  }

  /** All the records are then written again. */
  private retract(numbered: boolean): LogRecord {
    this.numbered = numbered;
    this.written = 0;
    this.lastTraining = undefined;
    this.corrected = false;
    return { kind: 'retraction', numbered };
  }

  private bar(count: number, total: number): void {
    const record = this.awaitingBar;
    const own = total === this.totalSteps;
    if (own && count < (this.bars.get(total) ?? 0)) this.attempt++;
    if (own && record?.attempt === this.attempt && record.step !== count) {
      record.step = count;
      this.corrected ||= this.written === this.records.length;
    }
    this.awaitingBar = undefined;
    this.bars.delete(total);
    this.bars.set(total, count);
  }
}

export const consoleDialect: ConsoleDialect = {
  example: "TRL ({'loss': …})",
  marker: new RegExp(String.raw`\{(['"][^\n{}]{0,2000})?${KNOWN_KEY.source}`, 'i'),
  open: () => new TrlConsole(),
};
