// A search across steps. It asks for a slice at a time, so stopping is not asking again.
import { signal } from '@preact/signals';
import type { SearchSlice, StepMatches, StepRange } from '../../src/protocol';
import { request } from '../host';
import { keep } from '../kept';

export const searchText = keep('searchText', '');
export const phraseRanges = keep<readonly [StepRange, StepRange] | null>('phraseRanges', null);

export interface Search {
  readonly query: string;
  readonly split: string;
  /** [runs] */
  readonly found: readonly (readonly StepMatches[])[];
  readonly state: 'running' | 'done' | 'cancelled';
  readonly stepsLeft: number;
  readonly notices: readonly string[];
  readonly error?: string;
}

export const search = signal<Search | undefined>(undefined);
let latest = 0;

export function cancelSearch(): void {
  latest++;
  if (search.value?.state === 'running') search.value = { ...search.value, state: 'cancelled' };
}

export async function startSearch(query: string, split: string, runs: number): Promise<void> {
  const own = ++latest;
  searchText.value = query;
  let now: Search = {
    query,
    split,
    found: Array.from({ length: runs }, () => []),
    state: 'running',
    stepsLeft: 0,
    notices: [],
  };
  search.value = now;
  try {
    for (let run = 0; run < runs; run++) {
      for (let from: number | undefined = 0; from !== undefined;) {
        const slice: SearchSlice = await request('search', { query, split, from, run });
        if (own !== latest) return;
        now = {
          ...now,
          found: now.found.with(run, [...now.found[run], ...slice.steps]),
          stepsLeft: slice.stepsLeft,
          notices: [...now.notices, ...slice.notices],
        };
        search.value = now;
        from = slice.next;
      }
    }
    search.value = { ...now, state: 'done' };
  } catch (error) {
    if (own === latest) search.value = { ...now, state: 'done', error: (error as Error).message };
  }
}
