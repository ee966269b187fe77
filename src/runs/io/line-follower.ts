import { statSync } from 'node:fs';
import { TextDecoder } from 'node:util';
import { atPath } from './errors';
import { readRange } from './files';
import { detectEncoding } from './text';

export const MAX_LINE_LENGTH = 16 * 2 ** 20;
const CHUNK_BYTES = 2 ** 20;
const WITNESS_BYTES = 64;

export interface LineSink {
  line(text: string, number: number): void;
  /** The line was over `MAX_LINE_LENGTH`, and is skipped. */
  tooLong(number: number): void;
}

/** Reads a growing text file, each byte once. */
export class LineFollower {
  /** The text after the last line break: a line still being written, or one with no ending. */
  unfinished = '';
  private position = 0;
  private lines = 0;
  private skipping = false;
  private afterReturn = false;
  private decoder: TextDecoder | undefined;
  /** The last bytes read. If the file no longer has them there, it was rewritten. */
  private witness: Uint8Array = new Uint8Array();

  constructor(readonly path: string) {}

  /** The number of the line that `unfinished` belongs to. */
  get nextLine(): number {
    return this.lines + 1;
  }

  /** True once the file has been cut, replaced or removed. Start again with a new follower. */
  wasRewritten(): boolean {
    if (this.position === 0) return false;
    if (this.size() < this.position) return true;
    const { length } = this.witness;
    const now = atPath(this.path, () => readRange(this.path, this.position - length, length));
    return Buffer.compare(now, this.witness) !== 0;
  }

  /** Hands over the lines completed since the last call. Returns whether there were new bytes. */
  readNew(sink: LineSink): boolean {
    const size = this.size();
    const start = this.position;
    // Two bytes decide the encoding.
    while (size >= 2 && this.position < size) {
      const length = Math.min(CHUNK_BYTES, size - this.position);
      const bytes = atPath(this.path, () => readRange(this.path, this.position, length));
      if (bytes.length === 0) break;
      this.decoder ??= new TextDecoder(detectEncoding(bytes));
      this.position += bytes.length;
      this.witness = Buffer.concat([this.witness, bytes.subarray(-WITNESS_BYTES)]).subarray(
        -WITNESS_BYTES,
      );
      this.take(this.decoder.decode(bytes, { stream: true }), sink);
    }
    return this.position > start;
  }

  private take(chunk: string, sink: LineSink): void {
    if (chunk === '') return;
    const text = this.afterReturn && chunk.startsWith('\n') ? chunk.slice(1) : chunk;
    this.afterReturn = chunk.endsWith('\r');
    text.split(/\r\n|\r|\n/).forEach((piece, i) => {
      if (i > 0) {
        this.lines++;
        if (!this.skipping) sink.line(this.unfinished, this.lines);
        this.unfinished = '';
        this.skipping = false;
      }
      if (this.skipping) return;
      this.unfinished += piece;
      if (this.unfinished.length > MAX_LINE_LENGTH) {
        sink.tooLong(this.nextLine);
        this.unfinished = '';
        this.skipping = true;
      }
    });
  }

  private size(): number {
    return atPath(this.path, () => statSync(this.path, { throwIfNoEntry: false })?.size ?? 0);
  }
}
