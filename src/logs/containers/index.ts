import { constants, gunzipSync } from 'node:zlib';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { isGzip } from '../../platform/byte-follower';
import { atPath } from '../../platform/errors';
import { readRange } from '../../platform/files';
import { decodeText } from '../../platform/text';
import { consoleLog, looksLikeConsole } from './console';
import { csv } from './csv';
import type { Format, Sample } from './format';
import { frameworkDocuments, jsonList, wandbTable } from './json-document';
import { jsonLines } from './json-lines';
import { parquet } from './parquet';
import { tensorBoard } from './tensorboard';
import { wandbConfig, wandbRun } from './wandb';

/** Tried in this order. Any text may be console output, so that comes last. */
const FORMATS: readonly Format[] = [
  tensorBoard,
  wandbRun,
  parquet,
  ...frameworkDocuments,
  wandbTable,
  jsonList,
  wandbConfig,
  jsonLines,
  csv,
  consoleLog,
];

const SAMPLE_BYTES = 2 ** 16;
/** How much of each end of a text file a search of folders looks through. */
const PEEK_BYTES = 2 ** 20;

export const LOOKED_FOR = `Rollscope looked for: its own run folder; ${FORMATS.map((f) => f.description).join('; ')}. A table needs a step column and numbers, or a response and a reward`;

function headOf(path: string, length: number): Buffer {
  return atPath(path, () => {
    const bytes = Buffer.from(readRange(path, 0, length).buffer);
    if (!isGzip(bytes)) return bytes;
    try {
      return gunzipSync(bytes.subarray(0, length / 2), {
        finishFlush: constants.Z_SYNC_FLUSH,
      }).subarray(0, length);
    } catch {
      throw new Error('the gzip data is damaged');
    }
  });
}

function sampleOf(path: string): Sample {
  let bytes = headOf(path, SAMPLE_BYTES);
  // A table with thousands of columns needs more, to show its header and some rows.
  if (
    bytes.length === SAMPLE_BYTES &&
    /^[^{[]/.test(decodeText(bytes)) &&
    bytes.toString('latin1').split(/[\r\n]+/, 5).length < 5
  )
    bytes = headOf(path, 64 * SAMPLE_BYTES);
  const text = decodeText(bytes);
  // A log that was truncated while being written begins with zero bytes, and is still text.
  const controls = text
    .slice(0, 4096)
    .replace(/[^\p{Cc}]|[\0\t\n\r\f\b\x1b\x80-\x9f]/gu, '').length; // eslint-disable-line no-control-regex
  return { bytes, text: controls > 40 ? '' : text };
}

function showsConsoleRecords(path: string, size: number): boolean {
  const head = headOf(path, PEEK_BYTES);
  if (looksLikeConsole(decodeText(head))) return true;
  const gzipped = isGzip(readRange(path, 0, 2));
  if (gzipped || size <= PEEK_BYTES) return gzipped && head.length === PEEK_BYTES;
  const tail = readRange(path, size - PEEK_BYTES - ((size - PEEK_BYTES) % 2), PEEK_BYTES);
  return looksLikeConsole(new TextDecoder(getBOMEncoding(head) ?? 'utf-8').decode(tail));
}

/** The formats that a file may have. Unless `thorough`, text counts as a log only if its start or end looks like a log. */
export function candidatesFor(
  path: string,
  size: number,
  thorough: boolean,
): { sample: Sample; formats: Iterable<Format> } {
  const sample = sampleOf(path);
  const plausible = (format: Format): boolean =>
    format !== consoleLog || thorough || showsConsoleRecords(path, size);
  // One at a time, since the first is nearly always right and the last are slow to test.
  function* formats(): Generator<Format> {
    for (const format of FORMATS) if (format.mayBe(sample) && plausible(format)) yield format;
  }
  return { sample, formats: formats() };
}
