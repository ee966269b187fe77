// A run's checkpoint folders, and their checksums.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomically } from '../platform/atomic';
import { atPath, fileError } from '../platform/errors';
import { listFolder, readRange } from '../platform/files';
import { CHECKPOINTS_FOLDER, CHECKSUMS_FILE, paddedStep } from './layout';

const CHUNK_BYTES = 2 ** 22;

export const checkpointFolder = (run: string, step: number): string =>
  join(run, CHECKPOINTS_FOLDER, `step-${paddedStep(step)}`);

/** In rising order. */
export function checkpointSteps(run: string): number[] {
  return listFolder(join(run, CHECKPOINTS_FOLDER))
    .filter((name) => /^step-\d+$/.test(name))
    .map((name) => Number(name.slice('step-'.length)))
    .sort((a, b) => a - b);
}

function sha256Of(path: string): string {
  const hash = createHash('sha256');
  for (let position = 0; ; position += CHUNK_BYTES) {
    const chunk = atPath(path, () => readRange(path, position, CHUNK_BYTES));
    hash.update(chunk);
    if (chunk.length < CHUNK_BYTES) return hash.digest('hex');
  }
}

/** For every file in the folder, as `sha256sum` writes them. */
export function writeChecksums(folder: string): void {
  const lines = listFolder(folder)
    .sort()
    .map((name) => `${sha256Of(join(folder, name))}  ${name}\n`);
  writeAtomically(join(folder, CHECKSUMS_FILE), lines.join(''));
}

/** Throws if a file that `matters` is missing or has changed. An earlier release's checkpoint has no checksums. */
export function verifyChecksums(
  folder: string,
  matters: (name: string) => boolean = () => true,
): void {
  const path = join(folder, CHECKSUMS_FILE);
  if (!existsSync(path)) return;
  const lines = atPath(path, () => readFileSync(path, 'utf8'))
    .trim()
    .split(/\r?\n/);
  for (const line of lines) {
    const match = /^([0-9a-f]{64}) [ *](.+)$/.exec(line);
    if (!match) throw fileError(path, 'this file is damaged');
    const [, checksum, name] = match;
    if (matters(name) && sha256Of(join(folder, name)) !== checksum)
      throw fileError(join(folder, name), 'this file is damaged: it does not match its checksum');
  }
}
