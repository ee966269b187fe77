import {
  closeSync,
  fsyncSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { atPath, errorCode, fileError } from './errors';
import { listFolder } from './files';
import { stringifyJson } from './json';

const temporaryFor = (path: string): string =>
  join(dirname(path), `.${basename(path)}.${process.pid}.tmp`);

/** Removes what killed writers left half written. Call it only when no other can be writing here. */
export function removeTemporaries(folder: string): void {
  for (const name of listFolder(folder).filter((file) => /^\..+\.\d+\.tmp$/.test(file)))
    atPath(folder, () => rmSync(join(folder, name), { recursive: true, force: true }));
}

/** Windows refuses while a reader or a virus scanner has either file open. */
function rename(from: string, to: string): void {
  for (let triesLeft = process.platform === 'win32' ? 40 : 0; ; triesLeft--) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      if (triesLeft === 0 || !['EPERM', 'EACCES', 'EBUSY'].includes(errorCode(error) ?? ''))
        throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
    }
  }
}

/** Waits until a file's bytes, or a folder's list of names, are on the disk. */
function flush(path: string, kind: 'file' | 'folder'): void {
  // Windows cannot open a folder, and flushes only a file that is open for writing.
  if (kind === 'folder' && process.platform === 'win32') return;
  const descriptor = openSync(path, kind === 'file' ? 'r+' : 'r');
  try {
    fsyncSync(descriptor);
  } catch (error) {
    // Some network file systems cannot flush a folder.
    if (!['EINVAL', 'ENOTSUP', 'ENOSYS'].includes(errorCode(error) ?? '')) throw error;
  } finally {
    closeSync(descriptor);
  }
}

/** The contents reach the disk before the name does, so that a power cut leaves no file of zeros. */
function publish(path: string, kind: 'file' | 'folder', create: (temporary: string) => void): void {
  const temporary = temporaryFor(path);
  try {
    create(temporary);
    flush(temporary, kind);
    rename(temporary, path);
    flush(dirname(path), 'folder');
  } catch (error) {
    rmSync(temporary, { recursive: true, force: true });
    throw fileError(path, error);
  }
}

/** A reader sees the old file or the new one, never a part. */
export function writeAtomically(path: string, data: string | Uint8Array): void {
  publish(path, 'file', (temporary) => {
    writeFileSync(temporary, data);
  });
}

/** The same, for a file that takes a while to write. */
export async function writeAtomicallyWith(
  path: string,
  write: (temporary: string) => Promise<void>,
): Promise<void> {
  const outcome = await write(temporaryFor(path)).then(
    () => undefined,
    (error: unknown) => fileError(path, error),
  );
  publish(path, 'file', () => {
    if (outcome) throw outcome;
  });
}

export function writeJson(path: string, value: unknown): void {
  writeAtomically(path, `${stringifyJson(value, 2)}\n`);
}

/** The folder appears whole. It fails if the name is taken, so two writers cannot both have it. */
export function createFolderAtomically(path: string, fill: (folder: string) => void): void {
  publish(path, 'folder', (temporary) => {
    // In a container, a killed writer's process id comes round again at once.
    rmSync(temporary, { recursive: true, force: true });
    mkdirSync(temporary);
    fill(temporary);
  });
}
