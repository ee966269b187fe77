// Whatever a job printed: records among progress bars, warnings and other processes' output.

import { stripVTControlCharacters } from 'node:util';
import { logReaders } from '../../frameworks';
import type { ConsoleLine, ConsoleReader } from '../../frameworks/log-readers';
import { EndWatch } from './end-watch';
import type { Format } from './format';
import { followLines, type TextLine } from './lines';

const DIALECTS = logReaders('console');
const RAY_PREFIX = /^(.{0,80}?\((?:[\w.]+ )?pid=\d+(?:, ip=[^)]*)?\)) ?/;

export const looksLikeConsole = (text: string): boolean =>
  DIALECTS.some(({ marker }) => marker.test(text));

function clean({ text: raw, number }: TextLine): ConsoleLine {
  const text = raw.includes('\x1b') ? stripVTControlCharacters(raw) : raw;
  const prefix = text.includes('pid=') ? RAY_PREFIX.exec(text) : null;
  // A launcher may put a time or a rank before Ray's prefix.
  const source = prefix ? prefix[1].slice(prefix[1].lastIndexOf('(')) : '';
  return { source, text: text.slice(prefix?.[0].length), number };
}

export const consoleLog: Format = {
  id: 'console',
  description: `console output of ${DIALECTS.map(({ example }) => example).join(' or ')}`,
  mayBe: ({ text }) => text !== '',
  open(log) {
    // The first record decides which trainer wrote this log.
    let readers: readonly ConsoleReader[] = DIALECTS.map((dialect) => dialect.open());
    const end = new EndWatch();
    return followLines(log, {
      mayHoldBinary: true,
      line(raw) {
        const line = clean(raw);
        const owner = readers.find((reader) => {
          const { records, heldValues } = reader.line(line);
          log.take(records);
          return heldValues;
        });
        if (owner) {
          readers = [owner];
          end.survived();
        } else {
          end.line(line);
        }
      },
      judge: (raw) => readers.map((reader) => reader.judge(clean(raw))).find(Boolean),
      flush() {
        for (const reader of readers) log.take(reader.flush?.() ?? []);
        end.update(log);
      },
    });
  },
};
