// A table in Parquet.

import { readParquet } from '../../platform/parquet';
import type { Log } from '../log';
import { columnsOf, hasStep, holdsRollouts } from '../tables/columns';
import { addRows } from '../tables/table';
import { wholeFile, type Format } from './format';

async function read(log: Log): Promise<void> {
  const { path } = log;
  const { names, count } = await readParquet({ path, end: 0 });
  const columns = columnsOf(names);
  const rollouts = holdsRollouts(columns);
  if (!rollouts && !hasStep(columns)) return;

  // The text columns are not needed to locate each step's rows.
  const blank = rollouts ? Object.fromEntries(names.map((name) => [name, ''])) : {};
  const address = [columns.step, columns.trainerStep, columns.split].filter(
    (name) => name !== undefined,
  );
  const rows =
    rollouts && address.length === 0
      ? [{}].slice(0, count)
      : (await readParquet({ path, columns: rollouts ? address : undefined })).rows;
  addRows(
    log,
    rows.map((row) => ({ ...blank, ...row })),
    (start, end) => readParquet({ path, start, end }),
  );
}

export const parquet: Format = {
  id: 'parquet',
  description: 'Parquet',
  mayBe: ({ bytes }) => bytes.subarray(0, 4).toString() === 'PAR1',
  open: (log) => wholeFile(() => read(log)),
};
