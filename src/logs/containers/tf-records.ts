// TensorFlow's records: a uint64 length, its checksum, the data, and its checksum.

import crc32c from 'crc-32/crc32c';
import { viewOf } from '../../platform/bytes';
import type { Faults } from '../../platform/faults';
import { MAX_RECORD_BYTES } from './framed';

const HEADER_BYTES = 12;
const CHECKSUM_BYTES = 4;

function checksumOf(view: DataView, start: number, end: number): number {
  const crc = crc32c.buf(new Uint8Array(view.buffer, view.byteOffset + start, end - start));
  return (((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0;
}

const checksumHolds = (view: DataView, start: number, end: number): boolean =>
  checksumOf(view, start, end) === view.getUint32(end, true);

export const hasRecordHeader = (bytes: Buffer): boolean =>
  bytes.length >= HEADER_BYTES && checksumHolds(viewOf(bytes), 0, 8);

/** The checksum of each short length, once it has been worked out. */
const lengthChecksums = new Uint32Array(1024);

/** Undefined if there is no valid header. */
function lengthAt(view: DataView, at: number): number | undefined {
  if (view.getUint32(at + 4, true) !== 0) return undefined;
  const length = view.getUint32(at, true);
  const expected =
    length < lengthChecksums.length
      ? (lengthChecksums[length] ||= checksumOf(view, at, at + 8))
      : checksumOf(view, at, at + 8);
  return expected === view.getUint32(at + 8, true) ? length : undefined;
}

/** For `followRecords`. A record that `read` throws on counts as damaged. */
export function takeRecords(
  faults: Faults,
  read: (view: DataView, bytes: Buffer, start: number, end: number) => void,
): (bytes: Buffer, position: number) => number {
  let lost = false;
  /** The end offset of a record that is too large to read. */
  let skipTo = 0;
  return (bytes, position) => {
    const view = viewOf(bytes);
    let at = Math.max(skipTo - position, 0);
    while (at + HEADER_BYTES <= bytes.length) {
      const length = lengthAt(view, at);
      // After a damaged length, the next record is found a byte at a time.
      if (length === undefined) {
        if (!lost) faults.add(`the record at byte ${position + at} is damaged`);
        lost = true;
        at++;
        continue;
      }
      lost = false;
      const end = at + HEADER_BYTES + length;
      if (length > MAX_RECORD_BYTES) {
        faults.add(
          `the record at byte ${position + at} is over the limit of ${MAX_RECORD_BYTES / 2 ** 20} MB`,
        );
        at = end + CHECKSUM_BYTES;
        skipTo = position + at;
        continue;
      }
      if (end + CHECKSUM_BYTES > bytes.length) break;
      try {
        if (!checksumHolds(view, at + HEADER_BYTES, end)) throw new Error('checksum');
        read(view, bytes, at + HEADER_BYTES, end);
      } catch {
        faults.add(`the record at byte ${position + at} is damaged`);
      }
      at = end + CHECKSUM_BYTES;
    }
    return Math.min(at, bytes.length);
  };
}
