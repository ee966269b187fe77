// Sorts a table's rows into curves and rollouts, whatever kind of file they come from.

import { basename } from 'node:path';
import { isValidation, type Log, type Row, type RowSource } from '../logs/log';
import { valueAt } from '../metrics';
import { EVAL_SPLIT, TRAIN_SPLIT } from '../run';
import {
  cell,
  columnFinder,
  hasReward,
  hasStep,
  holdsRollouts,
  plainName,
  type Columns,
} from './columns';
import { otherCells } from './rewards';
import { numberOf, numbersIn, stepOf } from './values';

/** Where a row is: in bytes of a text file, or in rows of any other. */
export interface Place {
  readonly start: number;
  readonly end: number;
  /** `line 7` */
  readonly label: string;
}

/** Reads again the rows from `start` up to `end`. */
export type Reread = (start: number, end: number) => ReturnType<RowSource['read']>;

/** A table whose first rows are all unreadable is taken to be something else. */
const PATIENCE = 20;
/** This many rows of one step, each with a reward, are rollouts whose text was not logged. */
const LOOKAHEAD = 3;
const EXPORT_COLUMNS = /^step,split,(repeats_step,)?group,/;
const FILE_A_STEP = ['verl-dump', 'trl-completions'];
/** W&B's own columns, the bands of its chart export, and the index that pandas writes. */
const NOT_A_SERIES = /^_|__(MIN|MAX)$| - _step$|^$|^Unnamed: \d+$/i;

export const namesValidation = (name: string): boolean =>
  /(^|[^a-z])(val|valid|validation|eval|evaluation)([^a-z]|$)/i.test(name);

/** The format of a table of rollouts, where its columns give its writer away. */
function rolloutFormat(columns: Columns, row: Row): string | undefined {
  const named = (column: string | undefined, name: string): boolean =>
    column !== undefined && plainName(column) === name;
  if (
    named(columns.prompt, 'input') &&
    named(columns.response, 'output') &&
    columns.score &&
    columns.step
  )
    return 'verl-dump';
  if (named(columns.response, 'completion') && columns.advantage) return 'trl-completions';
  if (columns.referenceReward ?? columns.referenceResponse ?? columns.tokens)
    return 'rlloggingboard';
  return Object.keys(row).join() === 'prompt,response,reward,step' ? 'rlloggingboard' : undefined;
}

export class Table {
  private readonly columnsOf = columnFinder();
  private waiting: [Row, Place][] | undefined = [];
  private textless = false;
  private misses = 0;
  private trainerStep: number | undefined;
  private firstRun: unknown;
  private readonly otherRuns = new Set<unknown>();
  private readonly ranges = new Map<string, number>();
  /** The step in a file's name, such as verl's `12.jsonl`. */
  private readonly fileStep: number | undefined;

  constructor(
    private readonly log: Log,
    private readonly reread: Reread,
  ) {
    this.fileStep = stepOf(
      /(?:^|step[-_]?|completions_)(\d+)\.[a-z.]+$/i.exec(basename(log.path))?.[1],
    );
  }

  /** Returns false once no more rows need to be read. */
  add(row: Row, place: Place): boolean {
    if (!this.waiting) return this.take(row, place);
    const ready =
      this.waiting.push([row, place]) >= LOOKAHEAD || this.columnsOf(row).response !== undefined;
    return !ready || this.flush();
  }

  /** For a row that cannot be a rollout. */
  addCurves(row: Row, label: string): boolean {
    return this.addRecord(row, this.columnsOf(row), label);
  }

  /** Notes a row that could not be parsed. Returns false once this seems not to be a log. */
  skip(what: string): boolean {
    this.log.faults.add(what);
    return this.log.recognised || ++this.misses < PATIENCE;
  }

  /** Call it when there are no more rows for now. */
  flush(): boolean {
    const rows = this.waiting ?? [];
    if (rows.length === 0) return true;
    this.waiting = undefined;
    const steps = rows.map(([row]) => {
      const columns = this.columnsOf(row);
      return columns.run !== undefined ||
        numberOf(cell(row, columns.reward ?? columns.score)) === undefined
        ? undefined
        : stepOf(cell(row, columns.step));
    });
    this.textless =
      rows.length === LOOKAHEAD && steps.every((step) => step !== undefined && step === steps[0]);
    return rows.every(([row, place]) => this.take(row, place));
  }

  private take(row: Row, place: Place): boolean {
    const columns = this.columnsOf(row);
    const content = cell(row, columns.response) ?? cell(row, columns.prompt);
    // In a history of curves, `completions` describes a table and `output` may be a count.
    const text =
      typeof content === 'string' ||
      Array.isArray(content) ||
      (content !== undefined && typeof cell(row, columns.prompt) === 'string');
    // A record of curves may carry a sample prompt.
    const whole =
      columns.response !== undefined ||
      this.log.rollouts.size > 0 ||
      !otherCells({ row, columns }).some(([, value]) => typeof value === 'number');
    if ((holdsRollouts(columns) && text && whole) || (this.textless && hasReward(columns)))
      return this.addRollout(row, columns, place);
    return this.addRecord(row, columns, place.label);
  }

  private addRecord(row: Row, columns: Columns, label: string): boolean {
    if (columns.trainerStep !== undefined)
      this.trainerStep = stepOf(row[columns.trainerStep]) ?? this.trainerStep;
    const step = this.trainerStep ?? stepOf(cell(row, columns.step));
    if (step === undefined) return this.skip(`${label} has no whole step number`);

    const logged = numberOf(cell(row, columns.time)) ?? NaN;
    const time = logged > 1e11 ? logged / 1000 : logged;
    const [name, value] = [cell(row, columns.seriesName), numberOf(cell(row, columns.seriesValue))];
    const values: [string, number][] =
      typeof name === 'string' && value !== undefined
        ? [[name, value]]
        : numbersIn(row).filter(
            ([key]) =>
              ![columns.step, columns.time, columns.run].includes(key) && !NOT_A_SERIES.test(key),
          );
    if (values.length === 0) return this.log.recognised || ++this.misses < PATIENCE;

    // Rows of another run or of evaluation would otherwise read as a new attempt.
    const [run, split] = [cell(row, columns.run), cell(row, columns.split)];
    this.firstRun ??= run;
    const another = run !== this.firstRun && (typeof run === 'string' || typeof run === 'number');
    // A seed that is new at every step names no run.
    if (
      another &&
      (typeof run === 'string' ||
        valueAt(this.log.metrics.series.get(values[0][0]), step) !== undefined)
    )
      this.otherRuns.add(run);
    const prefix = [
      another && this.otherRuns.has(run)
        ? `${typeof run === 'number' ? `${columns.run ?? ''} ` : ''}${run}: `
        : '',
      typeof split === 'string' && isValidation(`${split}/`) ? `${split}/` : '',
    ].join('');
    this.log.record(
      step,
      prefix ? values.map(([key, number]) => [prefix + key, number]) : values,
      time,
    );
    return true;
  }

  private addRollout(row: Row, columns: Columns, place: Place): boolean {
    const { log } = this;
    const first = log.rollouts.size === 0;
    if (first && log.metrics.records === 0) log.format = rolloutFormat(columns, row) ?? log.format;
    const address = this.addressOf(row);
    if (!address) return this.skip(`${place.label} has no whole step number`);
    const { step, split } = address;

    // A file that is named for its step is not read until that step is opened.
    const single =
      first &&
      columns.split === undefined &&
      (!hasStep(columns) || (step === this.fileStep && FILE_A_STEP.includes(log.format)));
    const stepless = !hasStep(columns) && this.fileStep === undefined;
    if (first) log.incidental = stepless || EXPORT_COLUMNS.test(Object.keys(row).join());
    if (stepless) log.remarks.set('steps', 'its rows have no step, and are shown as step 0.');
    const key = `${split} ${step}`;
    const start = single ? 0 : (this.ranges.get(key) ?? place.start);
    const end = single ? Infinity : place.end;
    this.ranges.set(key, start);
    log.addRollouts(split, step, {
      version: end,
      read: async () => {
        const { rows, notices } = await this.reread(start, end);
        const belongs = (other: Row): boolean => {
          const found = this.addressOf(other);
          const rollout = this.textless || holdsRollouts(this.columnsOf(other));
          return rollout && (single || (found?.step === step && found.split === split));
        };
        // The run's own notices already cover a file that was read through.
        return { rows: rows.filter(belongs), notices: single ? notices : [] };
      },
    });
    return !single;
  }

  private addressOf(row: Row): { step: number; split: string } | undefined {
    const columns = this.columnsOf(row);
    const step = hasStep(columns)
      ? stepOf(cell(row, columns.step ?? columns.trainerStep))
      : (this.fileStep ?? 0);
    const label = cell(row, columns.split);
    const validation =
      typeof label === 'string'
        ? namesValidation(label) || label === 'test'
        : namesValidation(basename(this.log.path));
    return step === undefined ? undefined : { step, split: validation ? EVAL_SPLIT : TRAIN_SPLIT };
  }
}

/** For a table that is in memory as a whole. */
export function addRows(log: Log, rows: readonly Row[]): void {
  const table = new Table(log, (start, end) => Promise.resolve({ rows: rows.slice(start, end) }));
  if (rows.every((row, i) => table.add(row, { start: i, end: i + 1, label: `row ${i + 1}` })))
    table.flush();
}
