// Sorts the logs of one folder, and the runs found below it, into runs.

import { dirname, relative, sep } from 'node:path';
import { frameworkOf } from '../frameworks';
import { namesValidation } from '../tables/table';
import {
  continuation,
  dumpFolderMatches,
  homeOf,
  matchesSeveral,
  mayBeOneRun,
  surelyOneRun,
} from './kinship';
import type { Log } from './log';
import type { LogFile } from './log-file';

/** The files of one run. */
export type Family = readonly LogFile[];

/** Folders that hold a part of a run, and are not runs themselves. */
const PART_FOLDER =
  /^(completions|files|media|tables?|logs?|wandb|(offline-)?run-\d.*|checkpoint-\d+)$|(^|[^a-z])(rollouts?|val|valid|validation|dumps?|generations?|samples)([^a-z]|$)|^(train|eval)$/i;

export const logsOf = (family: Family): Log[] => family.flatMap(({ log }) => log ?? []);

/** A console log that has no steps yet is still a run. Rollouts, configs and damaged files are parts of one. */
const leads = ({ metrics, format, rollouts }: Log): boolean =>
  metrics.records > 0 ||
  format.endsWith('-console') ||
  (rollouts.size === 0 && ['tensorboard', 'wandb', 'verl-file'].includes(format));

const leadersOf = (family: Family): Log[] => logsOf(family).filter(leads);

const isRun = (family: Family): boolean => leadersOf(family).length > 0;

function anyPair(a: Family, b: Family, test: (x: Log, y: Log) => boolean): boolean {
  return leadersOf(a).some((x) => leadersOf(b).some((y) => test(x, y)));
}

/** Joins the families for which `test` holds, and those that this connects. */
function joinWhere(families: readonly Family[], test: (a: Family, b: Family) => boolean): Family[] {
  return families.reduce<Family[]>((done, family) => {
    const kin = done.filter((other) => test(other, family));
    return [...done.filter((other) => !kin.includes(other)), [...kin.flat(), ...family]];
  }, []);
}

/** A resumed job joins the one run that it carries on from best. */
function joinResumed(families: readonly Family[]): Family[] {
  const start = (family: Family): number =>
    Math.min(...leadersOf(family).map((log) => log.firstTrainingStep() ?? Infinity));
  return families
    .toSorted((a, b) => start(a) - start(b) || 0)
    .reduce<Family[]>((done, family) => {
      const fit = (earlier: Family): number =>
        Math.min(
          ...leadersOf(earlier).flatMap((a) =>
            leadersOf(family).flatMap((b) => continuation(a, b) ?? []),
          ),
        );
      const fits = done.map(fit);
      const best = Math.min(...fits);
      const at = fits.indexOf(best);
      const unique = Number.isFinite(best) && at === fits.lastIndexOf(best);
      return unique ? done.with(at, [...done[at], ...family]) : [...done, family];
    }, []);
}

/** Whether a file lies in `folder`, or below it in a folder that is named as a run's parts are. */
function isPartOf(folder: string, path: string): boolean {
  const [first] = relative(folder, dirname(path)).split(sep);
  return first === '' || PART_FOLDER.test(first);
}

/** Dumps join the one run whose config names their folder, wherever the two lie. */
function joinNamedDumps(families: readonly Family[]): Family[] {
  const runs = families.filter(isRun);
  const ownerOf = (part: Family): Family | undefined => {
    const dump = logsOf(part).find(({ format }) => format === 'verl-dump');
    const fits = runs.map((run) =>
      Math.max(
        0,
        ...logsOf(run).flatMap(({ config }) =>
          dump && config ? Object.values(dumpFolderMatches(dump, config)) : [],
        ),
      ),
    );
    const best = Math.max(0, ...fits);
    return best === 2 && fits.indexOf(best) === fits.lastIndexOf(best)
      ? runs[fits.indexOf(best)]
      : undefined;
  };
  const owners = new Map(
    families.filter((family) => !isRun(family)).map((part) => [part, ownerOf(part)]),
  );
  return families.flatMap((family) =>
    owners.get(family)
      ? []
      : [[...family, ...families.filter((part) => owners.get(part) === family).flat()]],
  );
}

function suits(run: Family, part: Family): boolean {
  const framework = frameworkOf(
    leadersOf(run).flatMap(({ metrics }) => [...metrics.series.keys()]),
  );
  const foreign = {
    'verl-dump': framework.startsWith('trl'),
    'trl-completions': framework === 'verl',
  };
  return !logsOf(part).some(({ format }) => foreign[format as keyof typeof foreign]);
}

/** Rollouts join the one run in this folder. With several to choose from, they stay apart. */
function attach(folder: string, runs: readonly Family[], parts: readonly Family[]): Family[] {
  const near = (run: Family): boolean => leadersOf(run).some((log) => homeOf(log) === folder);
  const hosts = runs.length === 1 ? runs : runs.filter(near);
  const host = hosts.length === 1 ? hosts[0] : undefined;
  const belongs = (part: Family): boolean =>
    part.every(
      ({ path, log }) =>
        isPartOf(folder, path) ||
        (host !== undefined &&
          near(host) &&
          relative(folder, path).split(sep).length === 2 &&
          /^(verl-dump|trl-completions)$/.test(log?.format ?? '')),
    );
  const joining = parts.filter(
    (part) => belongs(part) && (host ? suits(host, part) : runs.length === 0),
  );
  // Two folders of training rollouts, such as rollouts-a and rollouts-b, are two runs.
  const kind = ([{ path }]: Family): string => {
    const between = relative(folder, dirname(path));
    return `${/^[a-z]*/i.exec(between)?.[0] ?? ''} ${String(namesValidation(between))}`;
  };
  const joined = joining.filter(
    (part) =>
      dirname(part[0].path) === folder ||
      joining.every((other) => other === part || kind(other) !== kind(part)),
  );
  const together = [...(host ?? []), ...joined.flat()];
  return [
    ...runs.filter((run) => run !== host),
    ...(together.length > 0 ? [together] : []),
    ...parts.filter((part) => !joined.includes(part)),
  ];
}

/**
 * `files` lie in the folder itself. `below` has the runs of each folder inside it. Where one of those
 * is a list of runs, its runs can join only a log of this folder that holds the same values.
 */
export function groupFolder(
  folder: string,
  files: readonly LogFile[],
  below: readonly (readonly Family[])[],
): Family[] {
  const own = files.filter(({ log }) => log && leads(log));
  const ownParts = files.filter((file) => !own.includes(file));
  const candidates = [
    ...own.map((file) => [file]),
    ...(ownParts.length > 0 ? [ownParts] : []),
    ...below.filter((runs) => runs.length === 1).flat(),
  ];
  const listed = below.filter((runs) => runs.length > 1).flat();

  const isHere = (family: Family): boolean =>
    leadersOf(family).some((log) => homeOf(log) === folder);

  const leaders = leadersOf([...candidates, ...listed].flat());
  const ambiguous = new Set(
    leadersOf(candidates.flat()).filter((log) => matchesSeveral(log, leaders)),
  );
  const kin = (a: Family, b: Family): boolean =>
    anyPair(
      a,
      b,
      (x, y) =>
        (x.format === y.format || !(ambiguous.has(x) || ambiguous.has(y))) && surelyOneRun(x, y),
    );

  let runs = joinResumed(joinWhere(candidates.filter(isRun), kin));
  const adopted = listed.filter((family) => runs.some((run) => isHere(run) && kin(run, family)));
  if (adopted.length > 0) runs = joinWhere([...runs, ...adopted], kin);

  // One log of each kind, side by side, is one run unless they say otherwise.
  const local = runs.filter(
    (run) =>
      isHere(run) ||
      run.every(({ path }) =>
        /^(runs|tensorboard\w*|tb|wandb|logs?)$/i.test(relative(folder, path).split(sep)[0]),
      ),
  );
  const compatible = local.every((a, i) =>
    local.slice(0, i).every((b) => !anyPair(a, b, (x, y) => !mayBeOneRun(x, y))),
  );
  if (local.length > 1 && compatible)
    runs = [local.flat(), ...runs.filter((run) => !local.includes(run))];

  const parts = candidates.filter((family) => !isRun(family));
  return joinNamedDumps([
    ...attach(folder, runs, parts),
    ...listed.filter((family) => !adopted.includes(family)),
  ]);
}
