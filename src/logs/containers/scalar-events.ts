// Nearly every event is one scalar, laid out the same way. Reading that layout directly is several
// times as fast as a protobuf reader:
//
//   09 time(8)  10 step(varint)  2a n+9  0a n+7  0a n  tag(n)  15 value(4)

import { MAX_SERIES } from '../../run/metrics';

const SHORTEST = 22;
const LONGEST_TAG = 118;

interface Tag {
  readonly name: string;
  readonly bytes: Uint8Array;
  /** The tag that followed this tag last time. A trainer logs in the same order at every step. */
  next?: Tag;
}

function isAt({ bytes: own }: Tag, bytes: Buffer, start: number, length: number): boolean {
  if (own.length !== length) return false;
  for (let i = 0; i < length; i++) if (own[i] !== bytes[start + i]) return false;
  return true;
}

export class ScalarEvents {
  private readonly tags = new Map<string, Tag>();
  private last: Tag = { name: '', bytes: new Uint8Array() };

  constructor(
    private readonly add: (step: number, time: number, tag: string, value: number) => void,
  ) {}

  /** Returns false for an event of any other layout. */
  read(view: DataView, bytes: Buffer, start: number, end: number): boolean {
    if (end - start < SHORTEST || bytes[start] !== 0x09 || bytes[start + 9] !== 0x10) return false;
    let at = start + 10;
    let step = 0;
    for (let shift = 0, more = true; more; shift += 7) {
      if (shift > 21) return false;
      step |= (bytes[at] & 0x7f) << shift;
      more = bytes[at++] > 0x7f;
    }
    const length = bytes[at + 5];
    const fits =
      length <= LONGEST_TAG &&
      at + length + 11 === end &&
      view.getUint16(at) === (0x2a00 | (length + 9)) &&
      view.getUint16(at + 2) === (0x0a00 | (length + 7)) &&
      bytes[at + 4] === 0x0a &&
      bytes[end - 5] === 0x15;
    if (!fits) return false;
    const { name } = this.tagAt(bytes, at + 6, length);
    this.add(step, view.getFloat64(start + 1, true), name, view.getFloat32(end - 4, true));
    return true;
  }

  private tagAt(bytes: Buffer, start: number, length: number): Tag {
    let tag = this.last.next;
    if (!tag || !isAt(tag, bytes, start, length)) {
      const name = bytes.toString('utf8', start, start + length);
      tag = this.tags.get(name) ?? {
        name,
        bytes: Uint8Array.from(bytes.subarray(start, start + length)),
      };
      if (this.tags.size < MAX_SERIES) this.tags.set(name, tag);
    }
    return (this.last = this.last.next = tag);
  }
}
