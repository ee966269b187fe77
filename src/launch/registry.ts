// The runs that may be going, wherever their folders are, so that every window can list and stop them.
// It is a file for each run in the user's cache folder, which any process can add to.
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { cacheFolder } from '../platform/cache-folder';

/** A trainer that has not begun to write by then is ended. It loads reward functions and data first. */
export const STARTUP_LIMIT_MS = 300_000;

const registryFolder = (): string => join(cacheFolder(), 'going');

const entryOf = (run: string): string =>
  join(registryFolder(), createHash('sha256').update(run).digest('hex').slice(0, 32));

export async function registeredRuns(): Promise<string[]> {
  const names = await readdir(registryFolder()).catch(() => []);
  const paths = await Promise.all(
    names.map((name) => readFile(join(registryFolder(), name), 'utf8').catch(() => '')),
  );
  return paths.filter((path) => path !== '');
}

export function registerRun(run: string): void {
  try {
    mkdirSync(registryFolder(), { recursive: true, mode: 0o700 });
    writeFileSync(entryOf(run), run);
  } catch {
    // A home folder that is full or read-only must not keep a run from training. Its own window lists it still.
  }
}

/** Keeps a run that was added moments ago, since its trainer may not have begun to write. */
export async function unregisterRun(run: string): Promise<void> {
  const added = await stat(entryOf(run)).catch(() => undefined);
  if (added && Date.now() - added.mtimeMs > STARTUP_LIMIT_MS)
    await rm(entryOf(run), { force: true });
}
