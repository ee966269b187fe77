import { ByteFollower } from '../../platform/byte-follower';
import type { Log } from '../log';
import type { Reader } from './format';

export const MAX_RECORD_BYTES = 256 * 2 ** 20;

/**
 * Follows a file of binary records. `take` gets the bytes not yet used, with their place in the file,
 * and returns how many it used: 0 when it needs more.
 */
export function followRecords(
  log: Log,
  take: (bytes: Buffer, position: number) => number,
  flush?: () => void,
): Reader {
  const follower = new ByteFollower(log.path);
  let pending: Buffer = Buffer.alloc(0);
  let position = 0;
  return async (quiet) => {
    if (follower.wasRewritten()) return 'rewritten';
    let chunks: Buffer[] = [];
    let gathered = 0;
    const takeAll = (): void => {
      pending = Buffer.concat([pending, ...chunks]);
      chunks = [];
      gathered = 0;
      for (let used = take(pending, position); used > 0; used = take(pending, position)) {
        pending = pending.subarray(used);
        position += used;
      }
    };
    for await (const chunk of follower.readNew()) {
      chunks.push(chunk);
      // This way a huge record is copied a few times, not once per chunk.
      if ((gathered += chunk.length) >= pending.length) takeAll();
    }
    if (gathered > 0) takeAll();
    pending = Buffer.from(pending);
    flush?.();
    if (quiet && pending.length > 0)
      log.remarks.set('end', 'its last record is cut short, and is left out.');
    else log.remarks.delete('end');
    return undefined;
  };
}
