import { TextDecoder } from 'node:util';
import { isUtf8 } from 'node:buffer';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { ByteFollower } from './byte-follower';

export const MAX_LINE_BYTES = 16 * 2 ** 20;
export const TOO_LONG = `is over the limit of ${MAX_LINE_BYTES / 2 ** 20} MB`;
const LF = 10;
const CR = 13;
const UTF8 = new TextDecoder();

export interface Line {
  /** Undefined for a line that is over `MAX_LINE_BYTES`. */
  readonly text: string | undefined;
  /** From 1. */
  readonly number: number;
  /** Its place in the file's text, in bytes of UTF-8. */
  readonly start: number;
  readonly end: number;
  /** As they lie in the file, unless that is gzipped or in UTF-16. */
  readonly bytes?: Buffer | undefined;
  /** Whether some of its bytes are not UTF-8, as in a file saved as Windows-1252. */
  readonly isMisencoded?: boolean;
}

/** A reader that can pass a line over by its bytes does not pay for its text. */
class PlainLine implements Line {
  private decoded: string | undefined;

  constructor(
    readonly bytes: Buffer,
    readonly number: number,
    readonly start: number,
    readonly end: number,
  ) {}

  get isMisencoded(): boolean {
    return !isUtf8(this.bytes);
  }

  get text(): string {
    return (this.decoded ??= UTF8.decode(this.bytes));
  }
}

/** Returns false to read no more of the file. */
export type LineSink = (line: Line) => unknown;

/** Reads a growing text file by lines, each byte once. A line ends in LF, CRLF or CR. */
export class LineFollower {
  private readonly bytes: ByteFollower;
  /** Null for UTF-8, which needs no decoding to find its lines. */
  private utf16: TextDecoder | null | undefined;
  private pieces: Buffer[] = [];
  private length = 0;
  private lines = 0;
  private afterReturn = false;
  private stopped = false;

  /** `start` must be where a line of a plain UTF-8 file begins. */
  constructor(
    readonly path: string,
    private start = 0,
  ) {
    this.bytes = new ByteFollower(path, start);
    if (start > 0) this.utf16 = null;
  }

  wasRewritten(): boolean {
    return this.bytes.wasRewritten();
  }

  /** What follows the last line break: a line still being written, or one with no ending. */
  unfinished(): Line | undefined {
    return this.length > 0 && !this.stopped ? this.current() : undefined;
  }

  /** Hands over the lines completed since the last call. Returns whether there were new bytes. */
  async readNew(sink: LineSink): Promise<boolean> {
    let grew = false;
    if (this.stopped) return grew;
    for await (const chunk of this.bytes.readNew()) {
      grew = true;
      if (this.utf16 === undefined) {
        const encoding = getBOMEncoding(chunk) ?? 'utf-8';
        this.utf16 = encoding === 'utf-8' ? null : new TextDecoder(encoding);
      }
      const utf8 = this.utf16 ? Buffer.from(this.utf16.decode(chunk, { stream: true })) : chunk;
      this.stopped = !this.split(utf8, sink);
      if (this.stopped) break;
    }
    return grew;
  }

  private split(chunk: Buffer, sink: LineSink): boolean {
    const find = (byte: number, from: number): number => {
      const found = chunk.indexOf(byte, from);
      return found < 0 ? chunk.length : found;
    };
    for (let at = 0, feed = -1, carriage = -1; at < chunk.length; at++) {
      const secondHalf = this.afterReturn && chunk[at] === LF;
      this.afterReturn = false;
      if (secondHalf) {
        this.start++;
        continue;
      }
      if (feed < at) feed = find(LF, at);
      if (carriage < at) carriage = find(CR, at);
      const end = Math.min(feed, carriage);
      this.length += end - at;
      if (this.length > MAX_LINE_BYTES) this.pieces = [];
      else this.pieces.push(chunk.subarray(at, end));
      if (end === chunk.length) break;

      const line = this.current();
      this.lines++;
      this.start = line.end + 1;
      this.pieces = [];
      this.length = 0;
      this.afterReturn = end === carriage;
      if (sink(line) === false) return false;
      at = end;
    }
    return true;
  }

  private current(): Line {
    const { pieces, start, length } = this;
    const number = this.lines + 1;
    const end = start + length;
    if (length > MAX_LINE_BYTES) return { text: undefined, number, start, end };
    const bytes = pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
    return this.utf16 || this.bytes.isGzipped
      ? { text: UTF8.decode(bytes), number, start, end, isMisencoded: !isUtf8(bytes) }
      : new PlainLine(bytes, number, start, end);
  }
}
