// What another trainer's run is opened by, and what it is called.

import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { contains } from '../platform/files';
import type { RunFiles } from './joining/run-files';
import { homeOf } from './joining/same-run';
import type { FoundRuns } from './search';

/** `FOLDER#FILE` addresses the run that contains FILE, when the folder has several runs. */
const SEPARATOR = '#';

/** Generic names, which do not identify a run. */
const GENERIC =
  /^(train(ing)?|metrics|outputs?|jobs?|results?|console|stdout|nohup|logs?|data|export|trainer_state|rollouts?|completions(_\d+)?|runs|files|media|table|wandb|tensorboard(_log)?|\d+|slurm.*|events\.out.*|checkpoint-\d+|(offline-)?run-.*|[A-Z][a-z]{2}\d\d_\d\d-.*)$/i;

/** The run's folder if no other run shares it, or else the run's only file, or else `FOLDER#FILE`. */
export function addressOf(
  runFiles: RunFiles,
  { fileSets, folders }: FoundRuns,
  root: string,
): string {
  let folder = homeOf(runFiles[0]);
  while (!runFiles.every(({ path }) => contains(folder, path))) folder = dirname(folder);
  const others = [
    ...fileSets.filter((other) => other !== runFiles).map((other) => other[0].path),
    ...folders,
  ];
  // Other runs may be added to the searched folder later.
  const alone = !others.some((path) => contains(folder, path)) && contains(root, folder);
  if (alone && (folder !== root || runFiles.length > 1)) return folder;
  return runFiles.length === 1
    ? runFiles[0].path
    : folder + SEPARATOR + relative(folder, runFiles[0].path);
}

export function parseAddress(path: string): { folder: string; member: string } | undefined {
  if (existsSync(path)) return undefined;
  for (let at = path.indexOf(SEPARATOR); at > 0; at = path.indexOf(SEPARATOR, at + 1)) {
    const folder = path.slice(0, at);
    const member = join(path.slice(0, at), path.slice(at + 1));
    if (existsSync(member)) return { folder, member };
  }
  return undefined;
}

const stemOf = (file: string): string => basename(file).replace(/(\.[a-z]\w{1,6}){1,2}$/i, '');

/** The name of the run's folder or main file. If both are generic, the logged name or a parent folder's name. */
export function nameOf(address: string, mainFile: string, logged: string | undefined): string {
  const folder = address === mainFile || parseAddress(address) ? [] : [basename(address)];
  const named = [...folder, stemOf(mainFile)].find((name) => !GENERIC.test(name));
  const job = stemOf(mainFile).startsWith('slurm') ? stemOf(mainFile) : undefined;
  const above = dirname(mainFile)
    .split(sep)
    .findLast((name) => name !== '' && !GENERIC.test(name));
  return (
    named ?? (logged && /\w/.test(logged) ? logged : undefined) ?? job ?? above ?? stemOf(mainFile)
  );
}
