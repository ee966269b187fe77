// One JSON object a line: verl's file logger and dumps, RLLoggingBoard, and anyone's own.

import { logReaders } from '../../frameworks';
import { numberOf } from '../../run/values';
import type { Log, Row } from '../log';
import { Table } from '../tables/table';
import type { Format } from './format';
import { isBlank, parseRow, rereader } from './json-rows';
import { followLines } from './lines';

const UNWRAPPERS = logReaders('unwrapLine');

function unwrap(row: Row, log: Log): Row {
  for (const unwrapLine of UNWRAPPERS) {
    const found = unwrapLine(row, log.path, (name) => log.metrics.series.has(name));
    if (!found) continue;
    log.format = found.format;
    log.name ??= found.name;
    return found.row;
  }
  return row;
}

/** Reports text in a series that has had numbers. Rollout rows have no series, so they are not checked. */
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
