import { ByteFollower } from '../io/byte-follower';
import type { Log } from '../logs/log';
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
    for await (const chunk of follower.readNew()) {
      pending = pending.length > 0 ? Buffer.concat([pending, chunk]) : chunk;
      for (let used = take(pending, position); used > 0; used = take(pending, position)) {
        pending = pending.subarray(used);
        position += used;
      }
    }
    pending = Buffer.from(pending);
    flush?.();
    if (quiet && pending.length > 0)
      log.remarks.set('end', 'its last record is cut short, and is left out.');
    else log.remarks.delete('end');
    return undefined;
  };
}
