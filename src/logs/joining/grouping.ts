// Sorts the logs of one folder, and the runs found below it, into runs.

import { relative, sep } from 'node:path';
import type { Log } from '../log';
import type { LogFile } from '../log-file';
import { attachNamedDumps, attachParts } from './attaching';
import { isAtHomeIn, isRun, leadersOf, soleBest, type RunFiles } from './run-files';
import { continuation, matchesSeveral, mayBeOneRun, surelyOneRun } from './same-run';

/** Folders in which a logger keeps one run's files. */
const LOGGER_FOLDER = /^(runs|tensorboard\w*|tb|wandb|logs?)$/i;

type Relation = (a: RunFiles, b: RunFiles) => boolean;

function anyPair(test: (x: Log, y: Log) => boolean): Relation {
  return (a, b) => leadersOf(a).some((x) => leadersOf(b).some((y) => test(x, y)));
}

/** Joins runs that are `related`, directly or transitively. */
function joinWhere(runs: readonly RunFiles[], related: Relation): RunFiles[] {
  return runs.reduce<RunFiles[]>((done, run) => {
    const joined = done.filter((other) => related(other, run));
    return [...done.filter((other) => !joined.includes(other)), [...joined.flat(), ...run]];
  }, []);
}

/** Joins a resumed job to the single run that it continues best. */
function joinResumed(runs: readonly RunFiles[]): RunFiles[] {
  const start = (run: RunFiles): number =>
    Math.min(...leadersOf(run).map((log) => log.firstTrainingStep() ?? Number.MAX_VALUE));
  const misfit = (earlier: RunFiles, later: RunFiles): number =>
    Math.min(
      ...leadersOf(earlier).flatMap((a) =>
        leadersOf(later).flatMap((b) => continuation(a, b) ?? []),
      ),
    );
  return runs
    .toSorted((a, b) => start(a) - start(b))
    .reduce<RunFiles[]>((done, run) => {
      const before = soleBest(done, (earlier) => misfit(earlier, run));
      return before ? done.with(done.indexOf(before), [...before, ...run]) : [...done, run];
    }, []);
}

/** One log of each format in the same folder makes one run, unless the logs contradict each other. */
function joinNeighbours(folder: string, runs: readonly RunFiles[]): readonly RunFiles[] {
  const inLoggerFolder = ({ path }: LogFile): boolean =>
    LOGGER_FOLDER.test(relative(folder, path).split(sep)[0]);
  const near = runs.filter((run) => isAtHomeIn(folder, run) || run.every(inLoggerFolder));
  const clash = anyPair((x, y) => !mayBeOneRun(x, y));
  if (near.length < 2 || near.some((a, i) => near.slice(0, i).some((b) => clash(a, b))))
    return runs;
  return [near.flat(), ...runs.filter((run) => !near.includes(run))];
}

/**
 * `files` lie in the folder itself. `below` has the runs of each folder inside it. Where one of those
 * is a list of runs, its runs can join only a log of this folder that holds the same values.
 */
export function groupFolder(
  folder: string,
  files: readonly LogFile[],
  below: readonly (readonly RunFiles[])[],
): RunFiles[] {
  const ownParts = files.filter((file) => !isRun([file]));
  const candidates = [
    ...files.map((file) => [file]).filter(isRun),
    ...(ownParts.length > 0 ? [ownParts] : []),
    ...below.filter((runs) => runs.length === 1).flat(),
  ];
  const listed = below.filter((runs) => runs.length > 1).flat();

  const everyLeader = leadersOf([...candidates, ...listed].flat());
  const ambiguous = new Set(
    leadersOf(candidates.flat()).filter((log) => matchesSeveral(log, everyLeader)),
  );
  const doubted = (x: Log, y: Log): boolean =>
    x.format !== y.format && (ambiguous.has(x) || ambiguous.has(y));
  const sameRun = anyPair((x, y) => !doubted(x, y) && surelyOneRun(x, y));

  const joined = joinResumed(joinWhere(candidates.filter(isRun), sameRun));
  const adopted = listed.filter((runFiles) =>
    joined.some((run) => isAtHomeIn(folder, run) && sameRun(run, runFiles)),
  );
  const runs = joinNeighbours(
    folder,
    adopted.length > 0 ? joinWhere([...joined, ...adopted], sameRun) : joined,
  );
  const parts = candidates.filter((runFiles) => !isRun(runFiles));
  return attachNamedDumps([
    ...attachParts(folder, runs, parts),
    ...listed.filter((runFiles) => !adopted.includes(runFiles)),
  ]);
}
