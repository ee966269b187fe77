// Dividing data into what is trained on and what is held out, and going through it in epochs.
import { hashText, randomStream, shuffled } from '../../rl/random';
import { readDataset, type DataRow } from '../../runs/datasets';
import { fileError } from '../../runs/io/errors';
import type { Setting } from '../method';
import { sideOf } from '../tasks/task';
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

/** The config's data files, or undefined if it names none. */
export async function readSides<T extends Placed>(
  setting: Setting,
  parse: (rows: readonly DataRow[]) => T[],
): Promise<Sides<T> | undefined> {
  const { train_files, val_files } = setting.config.data;
  if (train_files === null) return undefined;
  const items = parse(await readDataset([train_files].flat()));
  const sides =
    val_files === null
      ? divide(items)
      : { training: items, heldOut: parse(await readDataset([val_files].flat())) };
  warnOfUnfamiliarText(setting, [...sides.training, ...sides.heldOut]);
  setting.log(
    `The data has ${sides.training.length} rows to train on, and ${sides.heldOut.length} held out.`,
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
