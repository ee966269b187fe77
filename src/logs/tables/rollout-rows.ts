import { basename } from 'node:path';
import { EVAL_SPLIT, namesValidation, TRAIN_SPLIT, type Skim } from '../../run/run';
import { plainName, stepOf } from '../../run/values';
import { layoutOf, ROLLOUT_LAYOUTS } from '../formats';
import type { Log, Row, RowSource } from '../log';
import { cell, columnFinder, hasStep, type Columns } from './columns';

/** Where a row is: in bytes of a text file, or in rows of any other. */
export interface Place {
  readonly start: number;
  readonly end: number;
  /** `line 7` */
  readonly label: string;
}

/** Reads again the rows from `start` up to `end`. */
export type Reread = (start: number, end: number, skim?: Skim) => ReturnType<RowSource['read']>;

const STEP_IN_NAME = /(?:^|step[-_]?)(\d+)\.[a-z.]+$/i;
const EXPORT_COLUMNS = /^step,split,(repeats_step,)?group,/;

/** The format of a rollout table, if its columns identify the writer. */
function writerOf(row: Row, columns: Columns): string | undefined {
  const plain = Object.fromEntries(
    Object.entries(columns).map(([role, name]) => [role, plainName(name)]),
  );
  const layout = ROLLOUT_LAYOUTS.find(({ recognises }) => recognises(plain));
  if (layout) return layout.format;
  const board = columns.referenceReward ?? columns.referenceResponse ?? columns.tokens;
  return board !== undefined || Object.keys(row).join() === 'prompt,response,reward,step'
    ? 'rlloggingboard'
    : undefined;
}

/** Notes where in a file each step's rollouts lie. They are read only when the step is opened. */
export class RolloutRows {
  private readonly columnsOf = columnFinder();
  private readonly starts = new Map<string, number>();
  /** The step in a file's name, such as `12.jsonl`. */
  private readonly fileStep: number | undefined;

  /** `reread` gives only the rows that are rollouts. */
  constructor(
    private readonly log: Log,
    private readonly reread: Reread,
  ) {
    const patterns = [
      STEP_IN_NAME,
      ...ROLLOUT_LAYOUTS.flatMap(({ stepInName }) => stepInName ?? []),
    ];
    this.fileStep = stepOf(
      patterns.map((pattern) => pattern.exec(basename(log.path))?.[1]).find(Boolean),
    );
  }

  /** `whole file` means that the file holds one step, so the rest of it need not be read now. */
  add(row: Row, columns: Columns, place: Place): 'added' | 'no step' | 'whole file' {
    const { log } = this;
    if (log.rollouts.size === 0 && this.isWholeFile(row, columns)) {
      log.addRollouts(this.splitOf(row), this.fileStep ?? 0, {
        version: Infinity,
        read: (skim) => this.reread(0, Infinity, skim),
      });
      return 'whole file';
    }
    const step = this.stepOf(row);
    const split = this.splitOf(row);
    if (step === undefined) return 'no step';
    const start = this.starts.get(`${split} ${step}`) ?? place.start;
    this.starts.set(`${split} ${step}`, start);
    const belongs = (other: Row): boolean =>
      this.stepOf(other) === step && this.splitOf(other) === split;
    // The run's own notices already cover a file that was read through.
    const read: RowSource['read'] = async (skim) => ({
      rows: (await this.reread(start, place.end, skim)).rows.filter(belongs),
    });
    log.addRollouts(split, step, { version: place.end, read });
    return 'added';
  }

  /** Takes from the first row what kind of file this is. */
  private isWholeFile(row: Row, columns: Columns): boolean {
    const { log, fileStep } = this;
    if (log.metrics.records === 0) log.format = writerOf(row, columns) ?? log.format;
    const stepless = !hasStep(columns) && fileStep === undefined;
    log.incidental = stepless || EXPORT_COLUMNS.test(Object.keys(row).join());
    if (stepless) log.remarks.set('steps', 'its rows have no step, and are shown as step 0.');
    const namedForStep =
      fileStep !== undefined && this.stepOf(row) === fileStep && layoutOf(log.format) !== undefined;
    return !hasStep(columns) || namedForStep;
  }

  private stepOf(row: Row): number | undefined {
    const { step, trainerStep } = this.columnsOf(row);
    return stepOf(cell(row, step ?? trainerStep));
  }

  private splitOf(row: Row): string {
    const label = cell(row, this.columnsOf(row).split);
    const heldOut =
      typeof label === 'string'
        ? namesValidation(label) || label === 'test'
        : namesValidation(basename(this.log.path));
    return heldOut ? EVAL_SPLIT : TRAIN_SPLIT;
  }
}
