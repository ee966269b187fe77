import type { Log } from '../../log';
import type { Ending } from '../lines';

/** A console line, without its colour codes. */
export interface ConsoleLine {
  /** Ray's `(Actor pid=N)`, or empty. */
  readonly source: string;
  /** What follows that. */
  readonly text: string;
  readonly number: number;
}

/** What one trainer prints. */
export interface Dialect {
  /** Finds a log of this trainer among other text, without reading all of it. */
  readonly marker: RegExp;
  readonly open: (log: Log) => DialectReader;
}

export interface DialectReader {
  /** Returns whether the line held a record. */
  line(line: ConsoleLine): boolean;
  /** For a last line with no ending. See `LineConsumer`. */
  judge(line: ConsoleLine): Ending | undefined;
  flush?(): void;
}

/** Without another process's output, or a progress bar, that landed on its end. */
export function unglued(text: string): string {
  return text.replace(/ ?(\[repeated \d+x across|\((\w+ )?pid=\d+|Training Progress:).*/, '');
}
