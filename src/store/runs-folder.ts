// The folder that new runs go into.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, normalize, sep } from 'node:path';
import { atPath, errorCode, fileError } from '../platform/errors';
import { DEFAULT_RUNS_FOLDER, runFolderName } from './layout';

/** The folder whose `.rollscope/runs` holds this path, if any does. */
export function projectOf(path: string): string | undefined {
  const at = `${path}${sep}`.lastIndexOf(`${sep}${normalize(DEFAULT_RUNS_FOLDER)}${sep}`);
  return at > 0 ? path.slice(0, at) : undefined;
}

/** Runs hold prompts and large files, which `git add .` must not pick up. */
function ignoreInGit(folder: string): void {
  const path = join(folder, '.gitignore');
  if (!existsSync(path)) atPath(path, () => writeFileSync(path, '*\n'));
}

/** Makes a folder for a run or a sweep, with the folders above it. */
export function makeFolderForRun(folder: string): void {
  atPath(folder, () => mkdirSync(folder, { recursive: true }));
  const project = projectOf(folder);
  if (project !== undefined) ignoreInGit(join(project, DEFAULT_RUNS_FOLDER));
}

/** Makes a folder for a new run inside `parent`, with a name that no other run has. */
export function reserveRunFolder(parent: string, name: string): string {
  // A folder of the user's own is left as it is.
  const isNew = !existsSync(parent);
  makeFolderForRun(parent);
  if (isNew) ignoreInGit(parent);
  const base = join(parent, runFolderName(name, new Date()));
  for (let copy = 1; ; copy++) {
    const folder = copy === 1 ? base : `${base}-${copy}`;
    try {
      mkdirSync(folder);
      return folder;
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw fileError(folder, error);
    }
  }
}

/** The runs that a recorder made beside this one, each time that its trainer started over: `NAME+2`, `NAME+3`. */
export function laterRunsOf(run: string): string[] {
  const later: string[] = [];
  while (existsSync(`${run}+${later.length + 2}`)) later.push(`${run}+${later.length + 2}`);
  return later;
}
