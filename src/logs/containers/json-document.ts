// Logs that are one JSON document: a framework's own, a W&B table, or a list of records.

import { basename, dirname } from 'node:path';
import { logReaders } from '../../frameworks';
import { describeError, fileError } from '../../platform/errors';
import { isObject, parseJson } from '../../platform/json';
import { readText } from '../../platform/text';
import { EVAL_SPLIT, namesValidation } from '../../run/run';
import { byPlainName, stepOf } from '../../run/values';
import type { Log, Row } from '../log';
import { columnsOf, hasReward, hasStep, holdsRollouts } from '../tables/columns';
import { addRows } from '../tables/table';
import { wholeFile, type Format } from './format';

/** A few lines of title or comment before the document. */
const TITLE = /^(?:[^{[\r\n]*(?:\r\n|\r|\n)){0,4}/;
const MAX_BYTES = 256 * 2 ** 20;

function readDocument(path: string): unknown {
  const text = readText(path, MAX_BYTES);
  try {
    return parseJson(text.replace(TITLE, ''));
  } catch (error) {
    throw fileError(
      path,
      `its JSON is damaged or cut short (${describeError(error).slice(0, 200)})`,
    );
  }
}

/** The documents that frameworks write. */
export const frameworkDocuments: readonly Format[] = logReaders('document').map(
  ({ format, description, marker, read }) => ({
    id: format,
    description,
    mayBe: ({ text }) => /^\s*\{/.test(text.replace(TITLE, '')) && marker.test(text),
    open: (log) => wholeFile(() => log.take(read(readDocument(log.path)))),
  }),
);

const ROW_SPLITTERS = logReaders('splitTableRow');

/** A row of a W&B table may hold several rollouts. */
const narrowed = (row: Row): Row[] =>
  ROW_SPLITTERS.map((split) => split(row)).find(Boolean) ?? [row];

function readWandbTable(log: Log): void {
  const { columns, data } = byPlainName(readDocument(log.path));
  if (!Array.isArray(columns) || !Array.isArray(data)) return;
  const names = columns.map(String);
  // W&B names the file KEY_STEP_HASH, and puts a key that has a slash in a folder.
  const step = stepOf(/_(\d+)_[\da-f]+\.table\.json/.exec(basename(log.path))?.[1]);
  const found = columnsOf(names);
  const implied = {
    ...(!hasStep(found) && step !== undefined && hasReward(found) && { step }),
    ...(namesValidation(basename(dirname(log.path))) && { split: EVAL_SPLIT }),
  };
  const rows = data.flatMap((cells: unknown, i) => {
    if (Array.isArray(cells) && cells.length === names.length) {
      return narrowed({
        ...implied,
        ...Object.fromEntries(names.map((name, k) => [name, cells[k]])),
      });
    }
    log.faults.add(`row ${i + 1} does not match the columns`);
    return [];
  });
  addRows(log, rows);
  log.format = wandbTable.id;
}

export const wandbTable: Format = {
  id: 'wandb-table',
  description: 'a W&B table',
  mayBe: ({ text }) =>
    /^\s*\{/.test(text) &&
    (/"columns"\s*:\s*\[/i.test(text) || /^\s*\{\s*"data"\s*:\s*\[\s*\[/.test(text)),
  open: (log) => wholeFile(() => readWandbTable(log)),
};

export const jsonList: Format = {
  id: 'json',
  description: 'a JSON list',
  mayBe({ text }) {
    if (!/^\s*\[\s*\{/.test(text)) return false;
    const columns = columnsOf(Array.from(text.matchAll(/"([^"\\]{1,40})"\s*:/g), ([, key]) => key));
    return hasStep(columns) || holdsRollouts(columns);
  },
  open: (log) =>
    wholeFile(() => {
      const list = readDocument(log.path);
      addRows(log, Array.isArray(list) ? list.map((row) => (isObject(row) ? row : {})) : []);
    }),
};
