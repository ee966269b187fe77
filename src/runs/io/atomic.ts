import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileError } from './errors';
import { stringifyJson } from './json';

const temporaryFor = (path: string): string =>
  join(dirname(path), `.${basename(path)}.${process.pid}.tmp`);

function publish(path: string, create: (temporary: string) => void): void {
  const temporary = temporaryFor(path);
  try {
    create(temporary);
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { recursive: true, force: true });
    throw fileError(path, error);
  }
}

/** A reader sees the old file or the new one, never a part. */
export function writeAtomically(path: string, data: string | Uint8Array): void {
  publish(path, (temporary) => {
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
  publish(path, () => {
    if (outcome) throw outcome;
  });
}

export function writeJson(path: string, value: unknown): void {
  writeAtomically(path, `${stringifyJson(value, 2)}\n`);
}

/** The folder appears whole. It fails if the name is taken, so two writers cannot both have it. */
export function createFolderAtomically(path: string, fill: (folder: string) => void): void {
  publish(path, (temporary) => {
    mkdirSync(temporary);
    fill(temporary);
  });
}
