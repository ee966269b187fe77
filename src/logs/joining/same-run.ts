// Whether two logs are of one run. Joining unrelated runs would show wrong numbers, so each rule
// asks for evidence.

import { basename, dirname } from 'node:path';
import { trainerLabelOfSeries } from '../../frameworks';
import { bareName } from '../../frameworks/names';
import { isObject, type JsonObject } from '../../platform/json';
import { valueAt, type Series } from '../../run/metrics';
import { traitsOf } from '../formats';
import type { Log } from '../log';

const POINTS_COMPARED = 12;
/** Allows for a console's three decimals or four digits. */
const isClose = (a: number, b: number): boolean =>
  Math.abs(a - b) <= 6e-4 * Math.max(1, Math.abs(a));
/** Settings that differ between the attempts of one run. */
const VOLATILE = /resume|_dir$|_path$|_name$|job|port|addr/;

/** Folders that a trainer makes inside its output folder. */
export const CHECKPOINT_FOLDER = /^checkpoint-\d+$/;
const STAMPED_FOLDER = /^([A-Z][a-z]{2}\d\d_\d\d-\d\d-\d\d|(offline-)?run-\d{8}_\d{6})/;

/** A checkpoint's trainer_state.json belongs to the folder above. */
export function homeOf({ path }: Pick<Log, 'path'>): string {
  return CHECKPOINT_FOLDER.test(basename(dirname(path))) ? dirname(dirname(path)) : dirname(path);
}

/** `slurm-123.out` and `slurm-123.2.out` are one job. `slurm-123_2.out` is one task of an array. */
function jobOf({ path }: Log): string | undefined {
  return /^slurm[-_](\d+(?:_\d+)?)(?:[-.][a-z]*[-_]?\d{1,3})?\.(?:out|err|log|txt)\b/i.exec(
    basename(path),
  )?.[1];
}

function byBareName({ metrics }: Log): Map<string, Series> {
  return new Map([...metrics.series].map(([name, series]) => [bareName(name), series]));
}

/** Whether two logs have the same values. Undefined if they share too few points to tell. */
export function agree(a: Log, b: Log): boolean | undefined {
  const theirs = byBareName(b);
  let same = 0;
  let compared = 0;
  for (const [name, ours] of byBareName(a)) {
    const other = theirs.get(name);
    // Epoch and learning rate depend only on the settings, so they are no evidence.
    if (!other || /^epoch$|lr\b|learning_rate/.test(name)) continue;
    const stride = Math.ceil(Math.min(ours.step.length, other.step.length) / POINTS_COMPARED);
    // Step 0 is the same in every run of one base model.
    for (let i = ours.step[0] === 0 ? 1 : 0; i < ours.step.length; i += stride) {
      const x = ours.value[i];
      const y = a.numbered || b.numbered ? other.value.at(i) : valueAt(other, ours.step[i]);
      if (
        y === undefined ||
        !Number.isFinite(x) ||
        Math.abs(x) < 0.01 ||
        (Number.isInteger(x) && x === y)
      )
        continue;
      compared++;
      if (isClose(x, y)) same++;
    }
  }
  // A resumed run's logs disagree where the attempts overlap.
  return compared < 3 ? undefined : same >= 0.7 * compared;
}

function leaves(config: JsonObject, prefix = ''): string[] {
  return Object.entries(config).flatMap(([key, value]) => {
    if (isObject(value)) return leaves(value, `${prefix}${key}.`);
    return VOLATILE.test(key) ? [] : `${prefix}${key}=${JSON.stringify(value)}`;
  });
}

/** How many settings differ. Undefined unless both have a config. */
function configDistance({ config: a }: Log, { config: b }: Log): number | undefined {
  if (!a || !b) return undefined;
  const theirs = new Set(leaves(b));
  return leaves(a).filter((leaf) => !theirs.has(leaf)).length;
}

const differ = (a: string | undefined, b: string | undefined): boolean =>
  a !== undefined && b !== undefined && a !== b;
const lastStep = ({ metrics }: Log): number => metrics.times.step.at(-1) ?? 0;

/** The logging interval, in steps. */
function strideOf({ metrics: { times } }: Log): number {
  const [a, b] = times.step.slice(-2);
  return times.step.length > 1 ? b - a : Infinity;
}

/** How well `later` continues `earlier`: lower is better, and undefined means that it does not. */
export function continuation(earlier: Log, later: Log): number | undefined {
  const from = earlier.firstTrainingStep();
  const start = later.firstTrainingStep();
  if (
    from === undefined ||
    start === undefined ||
    earlier.format !== later.format ||
    !traitsOf(later.format).continues
  )
    return undefined;
  const stride = Math.min(strideOf(earlier), strideOf(later));
  const resumed =
    start > from && start > (Number.isFinite(strideOf(later)) ? strideOf(later) : stride);
  if (!resumed || earlier.numbered || later.numbered || differ(earlier.name, later.name))
    return undefined;

  const overlaps = start <= lastStep(earlier) + stride;
  const distance = configDistance(earlier, later);
  const gap =
    Math.abs(lastStep(earlier) + stride - start) /
    (1 + Math.abs(lastStep(earlier) + stride - start));
  if (distance !== undefined)
    return (later.name !== undefined || distance === 0) && (overlaps || distance === 0)
      ? distance + gap
      : undefined;

  const names = [...later.metrics.series.keys()];
  const shared =
    names.filter((name) => earlier.metrics.series.has(name)).length >= 0.8 * names.length;
  const otherLength =
    earlier.totalSteps !== undefined &&
    later.totalSteps !== undefined &&
    earlier.totalSteps !== later.totalSteps;
  if (!overlaps || !shared || otherLength) return undefined;
  if (areStampedSiblings(earlier, later)) return gap;
  const alike = (noise: RegExp): boolean =>
    dirname(earlier.path) === dirname(later.path) &&
    basename(earlier.path).replace(noise, '') === basename(later.path).replace(noise, '');
  if (alike(/[-_.]?resumed?[-_]?\d*/gi)) return 0;
  return alike(/[-_.]?(resumed?|(?<!seed[-_]?\d*)\d+)/gi)
    ? agree(earlier, later)
      ? 1
      : 2
    : undefined;
}

/** The folders that TensorBoard or W&B makes each time that a trainer starts in one output folder. */
function areStampedSiblings(a: Log, b: Log): boolean {
  return (
    [a, b].every(({ path }) => STAMPED_FOLDER.test(basename(dirname(path)))) &&
    dirname(homeOf(a)) === dirname(homeOf(b))
  );
}

/** Runs with the same seed begin alike, so a short log can match several runs. Such a log is joined to none of them. */
export function matchesSeveral(log: Log, others: readonly Log[]): boolean {
  const matches = others.filter((other) => other.format !== log.format && agree(log, other));
  const rivals = (a: Log, b: Log): boolean =>
    a.format === b.format && a.firstTrainingStep() === b.firstTrainingStep() && !surelyOneRun(a, b);
  return matches.some((a, i) => matches.slice(0, i).some((b) => rivals(a, b)));
}

/** Whether two logs are of one run, whatever else lies beside them. */
export function surelyOneRun(a: Log, b: Log): boolean {
  if (a.runId !== undefined && a.runId === b.runId) return true;
  if (a.format !== b.format && agree(a, b)) return true;
  if (homeOf(a) === homeOf(b)) {
    if (jobOf(a) !== undefined && jobOf(a) === jobOf(b)) return true;
    // To TensorBoard, a folder is a run. Every checkpoint repeats the history so far.
    return (
      a.format === b.format &&
      (a.format === 'tensorboard' ||
        traitsOf(a.format).isSnapshot === true ||
        (!differ(jobOf(a), jobOf(b)) && isCopy(a, b)))
    );
  }
  // A trainer that is started again with the same settings.
  return (
    a.format === 'tensorboard' &&
    b.format === a.format &&
    areStampedSiblings(a, b) &&
    configDistance(a, b) === 0
  );
}

/** `train.log` and `train.log.gz` */
export const isCopy = (a: Log, b: Log): boolean =>
  a.path.replace(/\.gz$/, '') === b.path.replace(/\.gz$/, '');

/** Allows for a logger that lags. */
const fitsWithin = (a: Log, b: Log): boolean => lastStep(a) <= 1.5 * lastStep(b) + 10;

/** Whether two logs of different formats could belong to one run. */
export function mayBeOneRun(a: Log, b: Log): boolean {
  const [x, y] = [a, b].map(({ metrics }) => trainerLabelOfSeries(metrics.series.keys()));
  return (
    a.format !== b.format &&
    (x === y || (!x && fitsWithin(a, b)) || (!y && fitsWithin(b, a))) &&
    !differ(a.name, b.name) &&
    agree(a, b) !== false
  );
}
