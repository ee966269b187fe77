// Dividing data into what is trained on and what is held out, and going through it in epochs.
import { basename } from 'node:path';
import { dataFiles, readDataset, type DataRow } from '../../logs/datasets';
import { fileError } from '../../platform/errors';
import { hashText, randomStream, shuffled } from '../../rl/random';
import { namesValidation } from '../../run/run';
import type { Setting } from '../method';
import { sideOf } from '../tasks/task';
import { warnOfNoTemplate } from './chat';
import { warnOfUnfamiliarText } from './encoding';
import type { Placed } from './problem';

export interface Sides<T> {
  readonly training: readonly T[];
  readonly heldOut: readonly T[];
}

/** By the hash of the prompt, as for the built-in tasks, so that all stages hold out the same prompts. */
export function divide<T extends Placed>(items: readonly T[]): Sides<T> {
  if (items.length < 2)
    throw fileError(
      items[0].place,
      'one row cannot be both trained on and held out. Add more, or set data.val_files',
    );
  const lowest = items.reduce((a, b) => (hashText(b.prompt) < hashText(a.prompt) ? b : a));
  // A few rows may all fall on one side.
  const rules: ((item: T, i: number) => boolean)[] = [
    ({ prompt }) => sideOf(prompt) === 'held-out',
    ({ prompt }) => prompt === lowest.prompt,
    (_, i) => i % 5 === 0,
  ];
  const isHeldOut = rules.find((rule) => items.some(rule) && !items.every(rule)) ?? rules[2];
  return {
    training: items.filter((item, i) => !isHeldOut(item, i)),
    heldOut: items.filter(isHeldOut),
  };
}

/** A folder often holds both splits, as verl's train.parquet and test.parquet. */
function divideFiles(train: readonly string[], val: readonly string[] | undefined): Sides<string> {
  const all = dataFiles(train);
  const looksHeldOut = (file: string): boolean =>
    !train.includes(file) &&
    (namesValidation(basename(file)) || /(^|[^a-z])test([^a-z]|$)/i.test(basename(file)));
  const heldOut = val ? dataFiles(val) : all.filter(looksHeldOut);
  const training = all.filter(
    (file) => train.includes(file) || !(heldOut.includes(file) || looksHeldOut(file)),
  );
  return training.length > 0
    ? { training, heldOut }
    : { training: all, heldOut: val ? heldOut : [] };
}

/** The config's data files, or undefined if it names none. */
export async function readSides<T extends Placed>(
  setting: Setting,
  parse: (rows: readonly DataRow[]) => T[],
): Promise<Sides<T> | undefined> {
  const { train_files, val_files } = setting.config.data;
  if (train_files === null) return undefined;
  const files = divideFiles(
    [train_files].flat(),
    val_files === null ? undefined : [val_files].flat(),
  );
  const rows = await readDataset(files.training);
  const items = parse(rows);
  warnOfNoTemplate(setting, rows);
  const sides =
    files.heldOut.length === 0
      ? divide(items)
      : { training: items, heldOut: parse(await readDataset(files.heldOut)) };
  warnOfUnfamiliarText(setting, [...sides.training, ...sides.heldOut]);

  const trained = new Set(sides.training.map(({ promptIds }) => promptIds.join()));
  const leaked = sides.heldOut.filter(({ promptIds }) => trained.has(promptIds.join()));
  if (leaked.length > 0)
    setting.warn(
      `${leaked.length} of ${sides.heldOut.length} held-out rows have a prompt that is also trained on. The first is ${leaked[0].place}.`,
    );
  setting.log(`Training on ${sides.training.length} rows of ${files.training.join(', ')}.`);
  setting.log(
    `Holding out ${sides.heldOut.length} rows of ${files.heldOut.join(', ') || 'the same'}.`,
  );
  return sides;
}

/** The item at each place of an endless series of epochs, each in an order of its own. */
export function inEpochs<T>(items: readonly T[], seed: number): (place: number) => T {
  let order = { epoch: -1, items };
  return (place) => {
    const epoch = Math.floor(place / items.length);
    if (epoch !== order.epoch)
      order = { epoch, items: shuffled(items, randomStream(seed, 'epoch', epoch)) };
    return order.items[place % items.length];
  };
}
