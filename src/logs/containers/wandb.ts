// A .wandb file is blocks of 32 KB. They hold chunks of: checksum, length, type, data. Chunks join
// into records, which are protobuf.

import crc32 from 'crc-32';
import type { PbfReader } from 'pbf';
import { parse as parseYaml } from 'yaml';
import { isCount, isObject, parseJson, type JsonObject } from '../../platform/json';
import { readText } from '../../platform/text';
import type { Log } from '../log';
import { columnsOf } from '../tables/columns';
import { CurveRows } from '../tables/curve-rows';
import { wholeFile, type Format } from './format';
import { followRecords } from './framed';
import { readMessage, readNested } from './protobuf';

const MAGIC = Buffer.from([0x3a, 0x57, 0x26, 0x42, 0xe1, 0xbe, 0x00]);
const BLOCK_BYTES = 32_768;
const HEADER_BYTES = 7;
const WHOLE = 1;
const FIRST = 2;
const LAST = 4;

/** Reads one item of a history or a config into `target`. */
function readItem(pbf: PbfReader, target: JsonObject): void {
  const path: string[] = [];
  let value: unknown;
  const readJson = (): unknown => (value = parseJson(pbf.readString()));
  readNested(pbf, {
    1: () => path.push(pbf.readString()),
    2: () => path.push(pbf.readString()),
    5: () => (value = pbf.readSVarint()),
    6: () => (value = pbf.readDouble()),
    8: readJson,
    16: readJson,
  });
  const [last] = path.splice(-1);
  if (path.includes('__proto__') || last === '__proto__') return;
  const parent = path.reduce(
    (outer, key) => (isObject(outer[key]) ? outer[key] : (outer[key] = {})),
    target,
  );
  parent[last] = value;
}

function setConfig(log: Log, settings: JsonObject): void {
  log.config = Object.fromEntries(
    Object.entries({ ...log.config, ...settings }).filter(([key]) => !key.startsWith('_')),
  );
  if (isCount(log.config.max_steps) && log.config.max_steps > 0)
    log.totalSteps = log.config.max_steps;
}

function readRecord(log: Log, curves: CurveRows, bytes: Uint8Array): void {
  const readConfig = (pbf: PbfReader): void => {
    const settings = structuredClone(log.config ?? {});
    readNested(pbf, { 1: () => readItem(pbf, settings) });
    setConfig(log, settings);
  };
  readMessage(bytes, {
    2(pbf) {
      // Protobuf leaves out a step of 0.
      const row: JsonObject = { _step: 0 };
      readNested(pbf, {
        1: () => readItem(pbf, row),
        2: () => readNested(pbf, { 1: () => (row._step = pbf.readVarint(true)) }),
      });
      curves.add(row, columnsOf(Object.keys(row)));
    },
    5: readConfig,
    17(pbf) {
      readNested(pbf, {
        1: () => (log.runId = pbf.readString()),
        4: readConfig,
        8: () => (log.name = pbf.readString()),
      });
    },
    18(pbf) {
      let code = 0;
      readNested(pbf, { 1: () => (code = pbf.readVarint(true)) });
      log.ending =
        code === 0
          ? { status: 'finished' }
          : { status: 'failed', error: `W&B recorded exit code ${code}.` };
    },
  });
}

export const wandbRun: Format = {
  id: 'wandb',
  description: 'a .wandb file',
  mayBe: ({ bytes }) => bytes.subarray(0, MAGIC.length).equals(MAGIC),
  open(log) {
    log.recognised = true;
    const curves = new CurveRows(log);
    let parts: Buffer[] | undefined;
    return followRecords(log, (bytes, position) => {
      const room = BLOCK_BYTES - (position % BLOCK_BYTES);
      const have = (count: number): number => (bytes.length < count ? 0 : count);
      if (position === 0) return have(MAGIC.length);
      if (room < HEADER_BYTES) return have(room);
      if (bytes.length < HEADER_BYTES) return 0;

      const label = `the record at byte ${position}`;
      const end = HEADER_BYTES + bytes.readUInt16LE(4);
      const type = bytes[6];
      if (!have(Math.min(end, room))) return 0;
      const sound =
        end <= room && crc32.buf(bytes.subarray(6, end)) >>> 0 === bytes.readUInt32LE(0);
      if (!sound) {
        // If the chunk's length field was damaged, the following chunks fail too, up to the end of the block.
        if (bytes.subarray(0, HEADER_BYTES).some(Boolean)) log.faults.add(`${label} is damaged`);
        parts = undefined;
        return Math.min(end, room);
      }
      if (type === WHOLE || type === FIRST) parts = [];
      parts?.push(bytes.subarray(HEADER_BYTES, end));
      if (parts && (type === WHOLE || type === LAST)) {
        try {
          readRecord(log, curves, Buffer.concat(parts));
        } catch {
          log.faults.add(`${label} is damaged`);
        }
        parts = undefined;
      }
      return end;
    });
  },
};

/** `files/config.yaml`, which is all the config that a run downloaded from W&B has. */
export const wandbConfig: Format = {
  id: 'wandb-config',
  description: "W&B's config.yaml",
  mayBe: ({ text }) => /^(_wandb:\s+(desc|value):|wandb_version: \d)/m.test(text),
  open: (log) =>
    wholeFile(() => {
      const document: unknown = parseYaml(readText(log.path, 16 * 2 ** 20), { logLevel: 'error' });
      const entries = Object.entries(isObject(document) ? document : {});
      setConfig(
        log,
        Object.fromEntries(
          entries.flatMap(([key, entry]) => (isObject(entry) ? [[key, entry.value]] : [])),
        ),
      );
      log.recognised = true;
    }),
};
