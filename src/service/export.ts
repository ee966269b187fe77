// A run's curves or rollouts as one flat table, which Rollscope can open again.

import { fileWriter, parquetWriteRows } from 'hyparquet-writer';
import { existsSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, extname, resolve } from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import Papa from 'papaparse';
import { writeAtomicallyWith } from '../platform/atomic';
import { fileError, InputError } from '../platform/errors';
import { contains, samePath } from '../platform/files';
import { stringifyJson } from '../platform/json';
import { valueAt } from '../run/metrics';
import type { Run } from '../run/run';
import { rolloutDocuments } from './documents';

export const EXPORT_DATA = ['rollouts', 'metrics'] as const;

export interface ExportRequest {
  /** Its ending chooses the format. */
  readonly to: string;
  /** The default is rollouts, if the run has any. */
  readonly data?: (typeof EXPORT_DATA)[number] | undefined;
  readonly replace?: boolean | undefined;
}

type Cell = string | number | boolean | undefined;
type FlatRow = Readonly<Record<string, Cell>>;
type CellType = 'INT64' | 'DOUBLE' | 'STRING' | 'BOOLEAN';
/** Each call goes through the rows afresh, so that they are never all in memory. */
type Rows = () => AsyncGenerator<FlatRow> | Generator<FlatRow>;

const WHOLE_NUMBERS = ['step', 'length', 'characters', 'replayed_from'];
/** A spreadsheet would run a cell that begins so. Papa Parse puts an apostrophe before it. */
const FORMULA = /^\s*[=+\-@]|^[\t\r]/;
const ROWS_A_TURN = 64;
const BUFFER_CHARACTERS = 2 ** 20;

function* metricRows({ metrics }: Run): Generator<FlatRow> {
  for (const step of metrics.times.step) {
    const values = [...metrics.series].map(
      ([name, series]) =>
        [name === 'step' ? 'step (logged)' : name, valueAt(series, step)] as const,
    );
    yield { step, ...Object.fromEntries(values) };
  }
}

async function* rolloutRows(run: Run, notices: Set<string>): AsyncGenerator<FlatRow> {
  for (const [split, steps] of run.rolloutSteps()) {
    for (const number of steps) {
      try {
        const step = await run.readStep(number, split);
        for (const notice of step?.notices ?? []) notices.add(notice);
        for (const document of step ? rolloutDocuments(step, () => true, false) : []) {
          const { reward_parts: parts = {}, ...fields } = {
            ...document,
            prompt_turns: undefined,
            response_turns: undefined,
          };
          const entries = [
            ...Object.entries(fields),
            ...Object.entries(parts).map(
              ([name, value]) => [`reward_part/${name}`, value] as const,
            ),
          ];
          yield Object.fromEntries(
            entries.map(([name, value]) => [
              name,
              typeof value === 'object' ? stringifyJson(value) : (value as Cell),
            ]),
          );
        }
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        notices.add(`${error.message}. The rest of step ${number} was left out.`);
      }
    }
  }
}

/** Other requests are answered meanwhile, and a thread that stays silent is taken to be stuck. */
async function* withPauses(rows: ReturnType<Rows>): AsyncGenerator<FlatRow> {
  let count = 0;
  for await (const row of rows) {
    yield row;
    if (++count % ROWS_A_TURN === 0) await yieldToOthers();
  }
}

/** The columns that have a value, and the number of rows. A column of mixed types is text. */
async function survey(rows: Rows): Promise<{ types: Map<string, CellType>; count: number }> {
  const seen = new Map<string, CellType | undefined>();
  let count = 0;
  for await (const row of rows()) {
    count++;
    for (const [name, value] of Object.entries(row)) {
      const whole = WHOLE_NUMBERS.includes(name) && Number.isInteger(value);
      const type =
        typeof value === 'boolean'
          ? 'BOOLEAN'
          : typeof value === 'string'
            ? 'STRING'
            : whole
              ? 'INT64'
              : 'DOUBLE';
      const before = seen.get(name) ?? type;
      const numbers = [before, type].every((kind) => kind === 'INT64' || kind === 'DOUBLE');
      seen.set(
        name,
        value === undefined
          ? seen.get(name)
          : before === type
            ? type
            : numbers
              ? 'DOUBLE'
              : 'STRING',
      );
    }
  }
  return {
    types: new Map([...seen].flatMap(([name, type]) => (type ? [[name, type]] : []))),
    count,
  };
}

async function writeLines(
  path: string,
  first: string,
  rows: Rows,
  line: (row: FlatRow) => string,
): Promise<void> {
  const file = await open(path, 'w');
  try {
    let buffer = first;
    for await (const row of rows()) {
      buffer += line(row);
      if (buffer.length < BUFFER_CHARACTERS) continue;
      await file.writeFile(buffer);
      buffer = '';
    }
    await file.writeFile(buffer);
  } finally {
    await file.close();
  }
}

type Writer = (path: string, rows: Rows, types: ReadonlyMap<string, CellType>) => Promise<void>;

const WRITERS: Readonly<Partial<Record<string, Writer>>> = {
  '.jsonl': (path, rows) => writeLines(path, '', rows, (row) => `${stringifyJson(row)}\n`),

  '.csv'(path, rows, types) {
    const names = [...types.keys()];
    const line = (cells: Cell[]): string =>
      `${Papa.unparse([cells], { escapeFormulae: FORMULA })}\r\n`;
    // Without the byte-order mark, Excel does not take it as UTF-8.
    return writeLines(path, `\ufeff${line(names)}`, rows, (row) =>
      line(names.map((name) => row[name])),
    );
  },

  async '.parquet'(path, rows, types) {
    const convert = (value: Cell, type: CellType): unknown =>
      value === undefined
        ? null
        : type === 'INT64'
          ? BigInt(value)
          : type === 'STRING'
            ? String(value)
            : value;
    async function* typed(): AsyncGenerator<Record<string, unknown>> {
      for await (const row of rows())
        yield Object.fromEntries(
          [...types].map(([name, type]) => [name, convert(row[name], type)]),
        );
    }
    const columns = [...types].map(([name, type]) => ({ name, type, nullable: true }));
    await parquetWriteRows({
      writer: fileWriter(path),
      rows: typed(),
      columns,
      rowGroupSize: 2000,
    });
  },
};

export async function exportRun(
  run: Run,
  { to, data: wanted, replace }: ExportRequest,
): Promise<{ file: string; data: string; rows: number; notices: string[] }> {
  const file = resolve(to);
  const write = WRITERS[extname(file).toLowerCase()];
  if (!write) throw fileError(to, 'the name must end in .parquet, .jsonl or .csv');
  if (existsSync(file)) {
    const { sources, path } = run.info;
    const own = sources
      ? sources.some((source) => samePath(source.path, source.files > 1 ? dirname(file) : file))
      : contains(resolve(path, 'attempts'), file);
    if (own) throw fileError(to, 'this file is a part of the run. Choose another');
    if (!replace) throw fileError(to, 'this file exists. Choose another, or add --force');
  }

  const data = wanted ?? (run.rolloutSteps().size > 0 ? 'rollouts' : 'metrics');
  if (data === 'metrics') await run.deriveCurves?.(Infinity);
  const notices = new Set(run.info.notices);
  const rows: Rows = () =>
    withPauses(data === 'metrics' ? metricRows(run) : rolloutRows(run, notices));
  const { types, count } = await survey(rows);
  if (count === 0) throw fileError(run.info.path, `this run has no ${data} to export`);
  await writeAtomicallyWith(file, (temporary) => write(temporary, rows, types));
  return { file, data, rows: count, notices: [...notices] };
}
