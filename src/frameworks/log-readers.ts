// How a framework's own logs are read. A reader takes text or rows, and returns records.
import type { JsonObject } from '../platform/json';
import type { Settings } from '../platform/settings';
import type { Series, Values } from '../run/metrics';

export interface Ending {
  readonly status: 'finished' | 'failed';
  readonly error?: string;
}

/** One thing that a log says. */
export type LogRecord =
  /** The file is a log of this format, even if it holds nothing else yet. */
  | { readonly kind: 'format'; readonly format: string }
  /** With no step, they belong to the last. `completes` is for a record that was read before, in part. */
  | {
      readonly kind: 'values';
      readonly step: number | undefined;
      readonly values: Values;
      readonly completes?: boolean;
    }
  /** The values so far had the wrong steps, and follow again. `numbered` means that no steps are known. */
  | { readonly kind: 'retraction'; readonly numbered: boolean }
  | {
      readonly kind: 'rollouts';
      readonly step: number;
      readonly split: string;
      readonly rows: readonly JsonObject[];
    }
  | { readonly kind: 'config'; readonly config: JsonObject }
  | { readonly kind: 'name'; readonly name: string | undefined }
  | { readonly kind: 'total steps'; readonly steps: number }
  /** Undefined where the run has gone on after all. */
  | { readonly kind: 'ending'; readonly ending: Ending | undefined }
  /** It reads as in "line 7 is not JSON". */
  | { readonly kind: 'fault'; readonly what: string }
  /** A later remark on the same subject replaces it, or with no text removes it. */
  | { readonly kind: 'remark'; readonly subject: string; readonly text: string | undefined };

/** How the files of a format join into runs. */
export interface FormatTraits {
  readonly label: string;
  /** Where two loggers hold one series, the higher wins, being more exact. */
  readonly precision?: number;
  /** Where two formats hold one step's rollouts, the higher is shown. Below 0, a later file repeats the earlier ones' rows. */
  readonly rolloutPriority?: number;
  /** What a job printed. */
  readonly isConsole?: boolean;
  /** It is a run before it has a single step. */
  readonly startsEmpty?: boolean;
  /** A resumed trainer goes on in a new file. */
  readonly continues?: boolean;
  /** Each file repeats the history so far, and holds only a few of the settings. */
  readonly isSnapshot?: boolean;
  /** No other framework writes it, so it names the framework where the series do not. */
  readonly namesWriter?: boolean;
}

/** A console line, without its colour codes. */
export interface ConsoleLine {
  /** Ray's `(Actor pid=N)`, or empty. */
  readonly source: string;
  /** What follows that. */
  readonly text: string;
  readonly number: number;
}

/** A last line with no ending is a whole record, one whose last value could go on, or a part of one. */
export type LastLine = 'whole' | 'open-ended' | 'torn';

export interface ConsoleReading {
  readonly records: readonly LogRecord[];
  /** Whether the line held a step's values. The first such line decides whose log it is. */
  readonly heldValues: boolean;
}

export const NOTHING_READ: ConsoleReading = { records: [], heldValues: false };

/** It reads one file, and remembers the lines before. */
export interface ConsoleReader {
  line(line: ConsoleLine): ConsoleReading;
  /** Undefined for a line that is no record. */
  judge(line: ConsoleLine): LastLine | undefined;
  /** The records that it has held back, when there are no more lines for now. */
  flush?(): readonly LogRecord[];
}

export interface ConsoleDialect {
  /** For the message about a file that is no log. */
  readonly example: string;
  /** Finds such a log among other text, without reading all of it. */
  readonly marker: RegExp;
  readonly open: () => ConsoleReader;
}

/** A log that is one JSON document. */
export interface DocumentReader {
  readonly format: string;
  readonly description: string;
  /** Matches the start of the file. */
  readonly marker: RegExp;
  readonly read: (document: unknown) => readonly LogRecord[];
}

/** The files in which a framework saves a step's rollouts. */
export interface RolloutLayout {
  readonly format: string;
  /** `columns` has the plain name of the column that plays each role, such as `prompt`, `response` or `score`. */
  readonly recognises: (columns: Readonly<Partial<Record<string, string>>>) => boolean;
  /** Whether a row from any file, such as a W&B table, is one of these. */
  readonly holds?: (row: JsonObject) => boolean;
  /** Captures the step in a file's name, where that is more than the number. */
  readonly stepInName?: RegExp;
  /** Every other column of numbers is a part of the reward. */
  readonly hasPartColumns?: boolean;
  /** A group's rows are adjacent, and groups can share a prompt. */
  readonly hasAdjacentGroups?: boolean;
  /** What the run's config says of its rows. Null weights mean that it gives none, so all are 1. */
  readonly context?: (config: Settings) => {
    rewardWeights: readonly number[] | null | undefined;
    groupSize: number | undefined;
  };
  /** For ids that tell a rollout's several outputs apart. */
  readonly parseId?: (id: string) => { group: string; rollout: string; output: number } | undefined;
  /** The cells that are equal in two steps only if they log the same batch. */
  readonly batchCells?: (row: JsonObject) => unknown;
  /** Where the rows do not say which split they are of. */
  readonly splitOf?: (path: string, config: Settings) => string | undefined;
  /** Whether a run's config names the folder that this file is in. */
  readonly isNamedBy?: (path: string, config: Settings) => boolean;
}

export interface LogReaders {
  /** By the name that the command line prints as `format`. */
  readonly formats: Readonly<Record<string, FormatTraits>>;
  readonly console?: ConsoleDialect;
  readonly document?: DocumentReader;
  readonly rollouts?: RolloutLayout;
  /** For a line of JSON in its own wrapping: the plain row, the file's format, and the run's name. */
  readonly unwrapLine?: (
    row: JsonObject,
    path: string,
    hasSeries: (name: string) => boolean,
  ) => { row: JsonObject; format: string; name: string | undefined } | undefined;
  /** For a text that it sends to TensorBoard. */
  readonly readText?: (tag: string, text: string, step: number) => readonly LogRecord[];
  /** For a row of a W&B table that holds several rollouts. */
  readonly splitTableRow?: (row: JsonObject) => JsonObject[] | undefined;
  /** Curves that follow from others that it logs, by their names after `derived/`. */
  readonly derivedCurves?: (
    seriesNamed: (name: string) => Series | undefined,
  ) => Readonly<Record<string, Series>>;
}
