import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { isGzip } from './byte-follower';
import { atPath, errorCode } from './errors';

/** UTF-8, unless the first two bytes are a UTF-16 byte-order mark, or ASCII in UTF-16. */
export function detectEncoding(head: Uint8Array): 'utf-8' | 'utf-16le' | 'utf-16be' {
  const [first, second] = head;
  if ((first === 0xff && second === 0xfe) || (first > 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second > 0)) return 'utf-16be';
  return 'utf-8';
}

/** Node's own decoder takes these 32 bytes as control characters. */
export const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';

/** UTF-8 without its byte-order mark, or else Windows-1252. A few damaged bytes leave it UTF-8. */
export function decodeBytes(bytes: Buffer): string {
  const text = bytes.toString();
  if (text.includes('\ufffd') && !isUtf8(bytes) && !/[\u0100-\ufffc]{2}/.test(text)) {
    return bytes
      .toString('latin1')
      .replace(/[\x80-\x9f]/g, (c) => WINDOWS_1252[c.charCodeAt(0) - 0x80]);
  }
  return text.startsWith('\ufeff') ? text.slice(1) : text;
}

export function decodeText(bytes: Buffer): string {
  const encoding = detectEncoding(bytes);
  return encoding === 'utf-8' ? decodeBytes(bytes) : new TextDecoder(encoding).decode(bytes);
}

/** A whole file, unpacked if it is gzip. */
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
