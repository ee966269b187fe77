// One thread answers every view, and a step can have tens of millions of tokens.
import { setImmediate as yieldToOthers } from 'node:timers/promises';

const TURN_MS = 4;

/** Other requests are answered between the items. */
export async function forEachYielding<T>(
  items: Iterable<T>,
  work: (item: T) => void,
): Promise<void> {
  let start = performance.now();
  for (const item of items) {
    work(item);
    if (performance.now() - start < TURN_MS) continue;
    await yieldToOthers();
    start = performance.now();
  }
}
