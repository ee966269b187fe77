import { closeSync, openSync, readdirSync, readSync } from 'node:fs';
import { sep } from 'node:path';
import { errorCode, fileError } from './errors';

/** Up to `length` bytes from `position`, in a buffer of their own, so that any type can view them. */
export function readRange(path: string, position: number, length: number): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(length);
  const file = openSync(path, 'r');
  try {
    let filled = 0;
    while (filled < length) {
      const count = readSync(file, bytes, filled, length - filled, position + filled);
      if (count === 0) return bytes.slice(0, filled);
      filled += count;
    }
    return bytes;
  } finally {
    closeSync(file);
  }
}

/** The names in a folder, and none if there is no such folder. */
export function listFolder(path: string): string[] {
  try {
    return readdirSync(path);
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return [];
    throw fileError(path, error);
  }
}

/** Whether a path is a folder or lies below it. */
export const contains = (folder: string, path: string): boolean =>
  `${path}${sep}`.startsWith(folder.endsWith(sep) ? folder : folder + sep);
