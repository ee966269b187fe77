import { mean } from '../rl/statistics';

export type StepMetrics = Record<string, number>;

export function meanOf<T>(
  items: readonly T[],
  pick: (item: T) => number | boolean | undefined,
): number {
  return items.reduce((total, item) => total + Number(pick(item)), 0) / items.length;
}

/** Means by name. A name that only some have is a mean over those. */
export function meanMetrics(all: readonly StepMetrics[]): StepMetrics {
  const names = new Set(all.flatMap((metrics) => Object.keys(metrics)));
  return Object.fromEntries(
    [...names].map((name) => [
      name,
      mean(all.flatMap((metrics) => (name in metrics ? metrics[name] : []))),
    ]),
  );
}
