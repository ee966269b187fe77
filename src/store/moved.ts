// A run stores absolute paths. When its project is renamed, moved or copied, they lead into the old one.
import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { contains } from '../platform/files';
import type { Move } from '../run/run';
import { projectOf } from './runs-folder';

/** Where a stored path is now. One that did not move along stays as it is. */
export function relocated(path: string, move: Move | undefined): string {
  if (!move || !isAbsolute(path)) return path;
  const moved = resolve(move.to, relative(move.from, path));
  return existsSync(moved) ? moved : path;
}

/** For a run that does not say where it was: a lost file is looked for by the end of its path. */
function guessMove(run: string, lost: string): Move | undefined {
  const parts = lost.split(sep);
  const project = projectOf(run);
  const folders = project === undefined ? [dirname(run), dirname(dirname(run))] : [project];
  for (let cut = 2; cut < parts.length; cut++) {
    const to = folders.find((folder) => existsSync(join(folder, ...parts.slice(cut))));
    if (to !== undefined) return { from: parts.slice(0, cut).join(sep), to };
  }
  return undefined;
}

/** The same, where the file is still there: the project was copied if the file's own project has this run too. */
function guessCopy(run: string, file: string): Move | undefined {
  const to = projectOf(run);
  if (to === undefined || contains(to, file)) return undefined;
  for (let from = dirname(file); from !== dirname(from); from = dirname(from))
    if (existsSync(join(from, relative(to, run)))) return { from, to };
  return undefined;
}

/** `anchor` is the run's config file, or else another file that it read. */
export function moveOf(
  run: string,
  writtenAt: string | undefined,
  anchor: string | undefined,
): Move | undefined {
  if (writtenAt === run || anchor === undefined || !isAbsolute(anchor)) return undefined;
  if (writtenAt === undefined)
    return existsSync(anchor) ? guessCopy(run, anchor) : guessMove(run, anchor);
  const move = { from: writtenAt, to: run };
  // If its config stayed behind, the run was moved alone, and a file of the same name here is a stranger.
  return relocated(anchor, move) === anchor && existsSync(anchor) ? undefined : move;
}
