import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { freshStats, isGzip } from './byte-follower';
import { atPath } from './errors';
import { readRange } from './files';
import { LineFollower, type Line, type LineSink } from './line-follower';

const KEPT_BYTES = 128 * 2 ** 20;
const KEPT_MS = 20_000;

/** The last file that had to be read from its start. Without it, reading every step would take quadratic time. */
let kept: { version: string; lines: Line[] | undefined } | undefined;
const forget = setTimeout(() => (kept = undefined), KEPT_MS).unref();

async function readFrom(path: string, start: number, sink: LineSink): Promise<void> {
  const follower = new LineFollower(path, start);
  await follower.readNew(sink);
  const last = follower.unfinished();
  if (last) sink(last);
}

/** Undefined for a file that is too large to keep. */
async function allLines(path: string): Promise<Line[] | undefined> {
  const stats = freshStats(path);
  const version = [path, stats?.size, stats?.mtimeMs].join();
  forget.refresh();
  if (kept?.version === version) return kept.lines;
  const lines: Line[] = [];
  await readFrom(path, 0, (line) => lines.push(line) > 0 && line.end < KEPT_BYTES);
  kept = { version, lines: (lines.at(-1)?.end ?? 0) < KEPT_BYTES ? lines : undefined };
  return kept.lines;
}

/** Reads again the lines that begin from `start` up to `end`. Their numbers count only if `start` is 0. */
export async function readLines(
  path: string,
  start: number,
  end: number,
  sink: LineSink,
): Promise<void> {
  const head = atPath(path, () => readRange(path, 0, 2));
  const seekable = !isGzip(head) && !getBOMEncoding(head)?.startsWith('utf-16');
  const inRange: LineSink = (line) => line.start < end && (line.start < start || sink(line));
  const lines = seekable || start === 0 ? undefined : await allLines(path);
  if (lines) lines.every((line) => inRange(line) !== false);
  else await readFrom(path, seekable ? start : 0, inRange);
}
