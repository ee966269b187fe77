// TRL's completions, and any other table in Parquet.

import {
  asyncBufferFromFile,
  parquetMetadataAsync,
  parquetReadObjects,
  parquetSchema,
} from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { describeError, fileError } from '../io/errors';
import type { Log, Row } from '../logs/log';
import { columnsOf, hasStep, holdsRollouts } from '../tables/columns';
import { addRows } from '../tables/table';
import { wholeFile, type Format } from './format';

async function damageNamed<T>(path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw fileError(path, `this Parquet file is damaged or cut short (${describeError(error)})`);
  }
}

async function read(log: Log): Promise<void> {
  const file = await asyncBufferFromFile(log.path);
  const metadata = await parquetMetadataAsync(file);
  const names = parquetSchema(metadata).children.map(({ element }) => element.name);
  const columns = columnsOf(names);
  const rollouts = holdsRollouts(columns);
  if (!rollouts && !hasStep(columns)) return;

  const count = Number(metadata.num_rows);
  const readRows = (rowStart: number, end: number, only?: string[]): Promise<Row[]> =>
    parquetReadObjects({
      file,
      metadata,
      compressors,
      columns: only,
      rowStart,
      rowEnd: Math.min(end, count),
    });

  // Finding each step's rows needs none of their text.
  const blank = rollouts ? Object.fromEntries(names.map((name) => [name, ''])) : {};
  const address = [columns.step, columns.trainerStep, columns.split].filter(
    (name) => name !== undefined,
  );
  const rows =
    rollouts && address.length === 0
      ? [{}].slice(0, count)
      : await readRows(0, count, rollouts ? address : undefined);
  addRows(
    log,
    rows.map((row) => ({ ...blank, ...row })),
    async (start, end) => ({ rows: await damageNamed(log.path, () => readRows(start, end)) }),
  );
}

export const parquet: Format = {
  id: 'parquet',
  description: 'Parquet',
  mayBe: ({ bytes }) => bytes.subarray(0, 4).toString() === 'PAR1',
  open: (log) => wholeFile(() => damageNamed(log.path, () => read(log))),
};
