// One thread answers every view, and a step can have tens of millions of tokens.
import { setImmediate as yieldToOthers } from 'node:timers/promises';

const TURN_MS = 4;

/** Other requests are answered between the items. */
export async function inTurns<T>(items: Iterable<T>, work: (item: T) => void): Promise<void> {
  let start = performance.now();
  for (const item of items) {
    work(item);
    if (performance.now() - start < TURN_MS) continue;
    await yieldToOthers();
    start = performance.now();
  }
}

/** For each object, keeps the result for the last `variant` that was asked for. */
export function rememberedBy<T>(): (of: object, variant: string, work: () => T) => T {
  const known = new WeakMap<object, { variant: string; result: T }>();
  return (of, variant, work) => {
    const last = known.get(of);
    if (last?.variant === variant) return last.result;
    const result = work();
    known.set(of, { variant, result });
    if (result instanceof Promise) result.catch(() => known.delete(of));
    return result;
  };
}
