import { readFileSync, statSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { isGzip } from './byte-follower';
import { atPath, errorCode } from './errors';

/** UTF-8, or UTF-16 with a byte-order mark. */
export const decodeText = (bytes: Uint8Array): string => legacyHookDecode(bytes);

/** A whole file, decompressed if it is gzip. */
export function readText(path: string, maxBytes: number): string {
  const tooLarge = new Error(
    `larger than the limit of ${maxBytes / 2 ** 20} MB for this kind of file`,
  );
  return atPath(path, () => {
    if (statSync(path).size > maxBytes) throw tooLarge;
    const bytes = readFileSync(path);
    try {
      return decodeText(isGzip(bytes) ? gunzipSync(bytes, { maxOutputLength: maxBytes }) : bytes);
    } catch (error) {
      throw errorCode(error) === 'ERR_BUFFER_TOO_LARGE' ? tooLarge : error;
    }
  });
}
