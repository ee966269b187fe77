import { schemeObservable10 } from 'd3-scale-chromatic';
import type { VNode } from 'preact';
import { entries } from '../run-state';

/** Blue and orange first, which everyone can tell apart. */
const COLOURS = [0, 2, 3, 6, 1, 4, 5, 7, 8, 9].map((i) => schemeObservable10[i]);
const DASHES = [[], [7, 2], [2, 2], [7, 2, 2, 2]];

/** Each run has a dash as well as a colour. */
export function runStyle(run: number): { colour: string; dash: number[] } {
  return {
    colour: COLOURS[run % COLOURS.length],
    dash: DASHES[(run + Math.floor(run / COLOURS.length)) % DASHES.length],
  };
}

export function RunKey({ run }: { readonly run: number }): VNode {
  const { colour, dash } = runStyle(run);
  return (
    <svg class="run-key" viewBox="0 0 18 8" aria-hidden="true">
      <path d="M0,4H18" stroke={colour} stroke-width="2.5" stroke-dasharray={dash.join(' ')} />
    </svg>
  );
}

/** Runs of one name are told apart by a number. */
export function runLabel(run: number): string {
  const names = entries.value.map(({ summary, path }) => summary?.name ?? path);
  const namesakes = names.filter((name) => name === names[run]).length;
  return namesakes > 1
    ? `${names[run]} (${names.slice(0, run + 1).filter((name) => name === names[run]).length})`
    : names[run];
}
