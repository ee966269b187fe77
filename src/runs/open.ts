import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { RUN_FILE } from './folder/layout';
import { FolderRun } from './folder/reader';
import { atPath, fileError } from './io/errors';
import { listFolder } from './io/files';
import type { Run } from './run';

/** A step file lies this far below its run folder: attempts/1/steps/FILE. */
const DEEPEST_FILE = 4;

const isRunFolder = (path: string): boolean => existsSync(join(path, RUN_FILE));

/** The run folders directly inside a folder. */
export function runsIn(folder: string): string[] {
  return listFolder(folder)
    .map((name) => join(folder, name))
    .filter(isRunFolder);
}

/** The run folder that a path is, or is a part of. */
export function locateRun(path: string): string {
  atPath(path, () => statSync(path));
  const start = resolve(path);
  if (isRunFolder(start)) return start;
  for (let part = start, depth = 0; depth < DEEPEST_FILE; part = dirname(part), depth++) {
    const ours = /[\\/](attempts|checkpoints|run\.json|vocab\.json)$/.test(part);
    if (ours && isRunFolder(dirname(part))) return dirname(part);
  }
  const inside = runsIn(start);
  throw fileError(
    path,
    inside.length > 0
      ? `this folder holds runs, and is not one itself. Name one, such as ${inside[0]}`
      : `not a Rollscope run: there is no ${RUN_FILE}`,
  );
}

export async function openRun(path: string): Promise<Run> {
  const run = new FolderRun(locateRun(path));
  await run.refresh();
  return run;
}
