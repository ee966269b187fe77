// Gives rollouts, and the other parts that have no curves, to the run that made them.

import { dirname, relative, sep } from 'node:path';
import { frameworkOfSeries } from '../../frameworks';
import { namesValidation } from '../../run/run';
import { layoutOf } from '../formats';
import { isAtHomeIn, isRun, leadersOf, logsOf, soleBest, type RunFiles } from './run-files';

/** Folders that hold a part of a run, and are not runs themselves. */
const PART_FOLDER =
  /^(completions|files|media|tables?|logs?|wandb|train|eval|(offline-)?run-\d.*|checkpoint-\d+)$|(^|[^a-z])(rollouts?|val|valid|validation|dumps?|generations?|samples)([^a-z]|$)/i;

const foldersDownTo = (folder: string, path: string): string[] =>
  relative(folder, dirname(path)).split(sep).filter(Boolean);

/** Whether a part lies where a run in `folder` would keep it. */
function isInPlace(folder: string, part: RunFiles, hostIsHere: boolean): boolean {
  return part.every(({ path, log }) => {
    const between = foldersDownTo(folder, path);
    // A framework's own rollout files may have a folder of any name, beside the log.
    const trainers = layoutOf(log?.format) !== undefined;
    return (
      between.length === 0 ||
      PART_FOLDER.test(between[0]) ||
      (hostIsHere && trainers && between.length === 1)
    );
  });
}

function isOfSameTrainer(run: RunFiles, part: RunFiles): boolean {
  const framework = frameworkOfSeries(
    leadersOf(run).flatMap(({ metrics }) => [...metrics.series.keys()]),
  );
  // A framework with no rollout file format of its own may use any format.
  if (!framework?.logs?.rollouts) return true;
  return logsOf(part).every(
    ({ format }) => !layoutOf(format) || layoutOf(format) === framework.logs?.rollouts,
  );
}

/** Attaches parts to the only run in this folder, or to each other if there is no run. With several runs, the parts stay separate. */
export function attachParts(
  folder: string,
  runs: readonly RunFiles[],
  parts: readonly RunFiles[],
): RunFiles[] {
  const host =
    runs.length === 1 ? runs[0] : soleBest(runs, (run) => (isAtHomeIn(folder, run) ? 0 : Infinity));
  const fits = (part: RunFiles): boolean =>
    host
      ? isInPlace(folder, part, isAtHomeIn(folder, host)) && isOfSameTrainer(host, part)
      : runs.length === 0 && isInPlace(folder, part, false);
  const candidates = parts.filter(fits);

  // Two folders of one kind, such as rollouts-a and rollouts-b, are of two runs.
  const kindOf = ([{ path }]: RunFiles): string => {
    const between = foldersDownTo(folder, path).join('/');
    return between === ''
      ? 'here'
      : `${/^[a-z]*/i.exec(between)?.[0] ?? ''} ${String(namesValidation(between))}`;
  };
  const rivalled = (part: RunFiles): boolean =>
    kindOf(part) !== 'here' &&
    candidates.some((other) => other !== part && kindOf(other) === kindOf(part));
  const joined = candidates.filter((part) => !rivalled(part));

  const together = [...(host ?? []), ...joined.flat()];
  return [
    ...runs.filter((run) => run !== host),
    ...(together.length > 0 ? [together] : []),
    ...parts.filter((part) => !joined.includes(part)),
  ];
}

function namesFolderOf(run: RunFiles, part: RunFiles): boolean {
  const dump = logsOf(part).find(({ format }) => layoutOf(format)?.isNamedBy);
  return (
    dump !== undefined &&
    logsOf(run).some(({ config = {} }) => layoutOf(dump.format)?.isNamedBy?.(dump.path, config))
  );
}

/** Dumps join the one run whose config names their folder, wherever the two lie. */
export function attachNamedDumps(fileSets: readonly RunFiles[]): RunFiles[] {
  const runs = fileSets.filter(isRun);
  const parts = fileSets.filter((runFiles) => !isRun(runFiles));
  const owners = new Map(
    parts.map((part) => [part, soleBest(runs, (run) => (namesFolderOf(run, part) ? 0 : Infinity))]),
  );
  return fileSets
    .filter((runFiles) => !owners.get(runFiles))
    .map((runFiles) => [
      ...runFiles,
      ...parts.filter((part) => owners.get(part) === runFiles).flat(),
    ]);
}
