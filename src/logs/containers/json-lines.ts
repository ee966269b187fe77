// One JSON object a line: verl's file logger and dumps, RLLoggingBoard, and anyone's own.

import { basename } from 'node:path';
import { conceptOf } from '../../frameworks/meanings';
import { isObject } from '../../platform/json';
import type { Log, Row } from '../log';
import { plainName } from '../tables/columns';
import { Table } from '../tables/table';
import { numberOf } from '../tables/values';
import type { Format } from './format';
import { isBlank, parseRow, rereader } from './json-rows';
import { followLines } from './lines';

/** verl's file logger nests the values under `data`, and writes NaN and the infinities as null. */
function unwrap(row: Row, log: Log): Row {
  const keys = Object.keys(row);
  const key = keys.length <= 3 ? keys.find((name) => plainName(name) === 'data') : undefined;
  const { [key ?? '']: data, ...rest } = row;
  if (!isObject(data)) return row;
  log.format = 'verl-file';
  // verl names the file for the experiment.
  log.name ??= /^(?!metrics\.)(.+)\.jsonl/.exec(basename(log.path))?.[1];
  for (const [name, value] of Object.entries(data)) {
    if (value === null && (log.metrics.series.has(name) || conceptOf(name, 'verl')))
      data[name] = NaN;
  }
  return { ...data, ...rest };
}

/** Text where a series has had numbers is a fault. In a row of rollouts there are no series. */
function noteText({ metrics, faults }: Log, row: Row, label: string): void {
  for (const [name, value] of Object.entries(row)) {
    if (typeof value === 'string' && metrics.series.has(name) && numberOf(value) === undefined)
      faults.add(`"${name}" in ${label} is not a number`);
  }
}

export const jsonLines: Format = {
  id: 'jsonl',
  description: 'JSON Lines',
  mayBe({ text }) {
    const lines = text
      .split(/[\r\n]+/, 40)
      .filter((line) => !isBlank(line))
      .slice(0, 10);
    return (
      lines.length > 0 && lines.filter((line) => /^\s*\{\s*"/.test(line)).length >= lines.length / 2
    );
  },
  open(log) {
    const table = new Table(log, rereader(log.path));
    return followLines(log, {
      line({ text, number, start, end }) {
        if (isBlank(text)) return true;
        const row = parseRow(text);
        const label = `line ${number}`;
        const record = row && unwrap(row, log);
        if (record) noteText(log, record, label);
        return record
          ? table.add(record, { start, end, label })
          : table.skip(`${label} is not a JSON object`);
      },
      judge: ({ text }) => (isBlank(text) ? undefined : parseRow(text) ? 'whole' : 'torn'),
      flush: () => void table.flush(),
    });
  },
};
