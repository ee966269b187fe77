import { closeSync, openSync, readdirSync, readSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { sep } from 'node:path';
import { errorCode, fileError } from './errors';

function readOpen(file: number, position: number, length: number): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(Buffer.allocUnsafeSlow(length).buffer);
  for (let filled = 0; filled < length;) {
    const count = readSync(file, bytes, filled, length - filled, position + filled);
    if (count === 0) return bytes.slice(0, filled);
    filled += count;
  }
  return bytes;
}

/** Up to `length` bytes from `position`, in a buffer of their own, so that any type can view them. */
export function readRange(path: string, position: number, length: number): Uint8Array<ArrayBuffer> {
  const file = openSync(path, 'r');
  try {
    return readOpen(file, position, length);
  } finally {
    closeSync(file);
  }
}

let cached: { owner: object; file: number } | undefined;

function letGo(): void {
  if (cached) closeSync(cached.file);
  cached = undefined;
}

/** The same, for many reads in a row. The file stays open until another is read, or this turn of the event loop ends. */
export function readRangeOf(
  owner: { readonly path: string },
  position: number,
  length: number,
): Uint8Array<ArrayBuffer> {
  if (cached?.owner !== owner) {
    if (!cached) setImmediate(letGo);
    letGo();
    cached = { owner, file: openSync(owner.path, 'r') };
  }
  return readOpen(cached.file, position, length);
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

/** Through links, and in whatever letter case the system allows. */
export function samePath(a: unknown, b: string): boolean {
  try {
    return typeof a === 'string' && (a === b || realpathSync.native(a) === realpathSync.native(b));
  } catch {
    return false;
  }
}

export const expandHome = (path: string): string => path.replace(/^~(?=$|[\\/])/, () => homedir());

const TAIL_BYTES = 2 ** 16;

/** The end of what a process has printed to a file since the byte `from`. Empty if there is no such file. */
export function readTail(path: string, from = 0): string {
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  const start = Math.max(size - TAIL_BYTES, from);
  return start < size ? Buffer.from(readRange(path, start, size - start)).toString() : '';
}

/** Whether two paths are different folders that both exist. Links and bind mounts make one folder of two paths. */
export function areDifferentFolders(a: string, b: string): boolean {
  try {
    const [first, second] = [a, b].map((path) => statSync(path, { bigint: true }));
    return first.dev !== second.dev || first.ino !== second.ino;
  } catch {
    return false;
  }
}
