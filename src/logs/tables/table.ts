// Sorts a table's rows into curves and rollouts, whatever kind of file they come from.

import { numberOf, stepOf } from '../../run/values';
import type { Log, Row } from '../log';
import { cell, columnFinder, hasReward, holdsRollouts, type Columns } from './columns';
import { CurveRows } from './curve-rows';
import { otherCells } from './rewards';
import { RolloutRows, type Place, type Reread } from './rollout-rows';
import { StoredText } from './stored-text';

/** If this many first rows are all unreadable, the file is assumed not to be a table. */
const PATIENCE = 20;
/** This many rows of one step, each with a reward, are rollouts whose text was not logged. */
const LOOKAHEAD = 3;

export class Table {
  private readonly columnsOf = columnFinder();
  private readonly curves: CurveRows;
  private readonly rollouts: RolloutRows;
  /** The first rows, until there are enough to tell what they are. */
  private waiting: [Row, Place][] | undefined = [];
  private textless = false;
  private misses = 0;

  constructor(
    private readonly log: Log,
    reread: Reread,
  ) {
    this.curves = new CurveRows(log);
    this.rollouts = new RolloutRows(log, async (...range) => {
      const { rows, notices } = await reread(...range);
      return { rows: rows.filter((row) => this.isRollout(row, this.columnsOf(row))), notices };
    });
  }

  /** Returns false once no more rows need to be read. */
  add(row: Row, place: Place): boolean {
    if (!this.waiting) return this.take(row, place);
    const enough = this.waiting.push([row, place]) >= LOOKAHEAD;
    return enough || this.columnsOf(row).response !== undefined ? this.flush() : true;
  }

  /** Notes a row that could not be parsed. Returns false once this seems not to be a log. */
  skip(what: string): boolean {
    this.log.faults.add(what);
    return this.miss();
  }

  /** Call it when there are no more rows for now. */
  flush(): boolean {
    const rows = this.waiting ?? [];
    if (rows.length === 0) return true;
    this.waiting = undefined;
    const steps = rows.map(([row]) => {
      const { run, reward, score, step } = this.columnsOf(row);
      const scored = run === undefined && numberOf(cell(row, reward ?? score)) !== undefined;
      return scored ? stepOf(cell(row, step)) : undefined;
    });
    this.textless =
      rows.length === LOOKAHEAD && steps.every((step) => step !== undefined && step === steps[0]);
    return rows.every(([row, place]) => this.take(row, place));
  }

  private take(row: Row, place: Place): boolean {
    const columns = this.columnsOf(row);
    const outcome = this.isRollout(row, columns)
      ? this.rollouts.add(row, columns, place)
      : this.curves.add(row, columns);
    if (outcome === 'no step') return this.skip(`${place.label} has no whole step number`);
    return outcome === 'no numbers' ? this.miss() : outcome === 'added';
  }

  private isRollout(row: Row, columns: Columns): boolean {
    if (this.textless) return hasReward(columns);
    // In a history of curves, `completions` describes a table and `output` may be a count.
    const isText = (column: string | undefined): boolean => {
      const value = cell(row, column);
      return typeof value === 'string' || value instanceof StoredText || Array.isArray(value);
    };
    if (!holdsRollouts(columns) || !(isText(columns.response) || isText(columns.prompt)))
      return false;
    // A record of curves may carry a sample prompt.
    const hasOtherNumbers = (): boolean =>
      otherCells({ row, columns }).some(([, value]) => typeof value === 'number');
    return columns.response !== undefined || this.log.rollouts.size > 0 || !hasOtherNumbers();
  }

  private miss(): boolean {
    return this.log.recognised || ++this.misses < PATIENCE;
  }
}

/** For a table that is fully in memory. Without `reread`, the rows stay in memory. */
export function addRows(log: Log, rows: readonly Row[], reread?: Reread): void {
  const table = new Table(
    log,
    reread ?? ((start, end) => Promise.resolve({ rows: rows.slice(start, end) })),
  );
  const place = (i: number): Place => ({ start: i, end: i + 1, label: `row ${i + 1}` });
  if (rows.every((row, i) => table.add(row, place(i)))) table.flush();
}
