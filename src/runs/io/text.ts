import { readFileSync, statSync } from 'node:fs';
import { atPath } from './errors';

/** UTF-8, unless the first two bytes are a UTF-16 byte-order mark, or ASCII in UTF-16. */
export function detectEncoding(head: Uint8Array): 'utf-8' | 'utf-16le' | 'utf-16be' {
  const [first, second] = head;
  if ((first === 0xff && second === 0xfe) || (first > 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second > 0)) return 'utf-16be';
  return 'utf-8';
}

/** A whole file, without its byte-order mark. What is not valid UTF-8 is taken as Windows-1252. */
export function readText(path: string, maxBytes: number): string {
  return atPath(path, () => {
    if (statSync(path).size > maxBytes) {
      throw new Error(`larger than the limit of ${maxBytes / 2 ** 20} MB for this kind of file`);
    }
    const bytes = readFileSync(path);
    try {
      return new TextDecoder(detectEncoding(bytes), { fatal: true }).decode(bytes);
    } catch {
      return new TextDecoder('windows-1252').decode(bytes);
    }
  });
}
