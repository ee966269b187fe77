// Left to itself, V8 lets a heap grow to four times what is in use, and this one lies in the
// extension host. Long curves leave much garbage as they are read, and are quick to walk.

import { getHeapStatistics } from 'node:v8';

const MB = 2 ** 20;
const LEAST_HEAP = 100 * MB;
const LEAST_GROWTH = 30 * MB;

let limit = LEAST_HEAP;

export async function collectIfGrown(): Promise<void> {
  if (getHeapStatistics().used_heap_size < limit) return;
  limit = Infinity;
  try {
    const session = new (await import('node:inspector/promises')).Session();
    session.connect();
    await session.post('HeapProfiler.collectGarbage');
    session.disconnect();
    const used = getHeapStatistics().used_heap_size;
    limit = Math.max(LEAST_HEAP, used + Math.max(LEAST_GROWTH, used / 8));
  } catch {
    // This Node has no inspector, so it is left to V8.
  }
}
