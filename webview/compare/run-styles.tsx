import { schemeObservable10 } from 'd3-scale-chromatic';
import type { VNode } from 'preact';

/** Blue and orange first, which everyone can tell apart. */
const COLOURS = [0, 2, 3, 6, 1, 4, 5, 7, 8, 9].map((i) => schemeObservable10[i]);
const DASHES = [[], [7, 2], [2, 2], [7, 2, 2, 2]];

/** Each of the things compared has a dash as well as a colour. */
export function styleAt(place: number): { colour: string; dash: number[] } {
  return {
    colour: COLOURS[place % COLOURS.length],
    dash: DASHES[(place + Math.floor(place / COLOURS.length)) % DASHES.length],
  };
}

export function LineKey({ place }: { readonly place: number }): VNode {
  const { colour, dash } = styleAt(place);
  return (
    <svg class="run-key" viewBox="0 0 18 8" aria-hidden="true">
      <path d="M0,4H18" stroke={colour} stroke-width="2.5" stroke-dasharray={dash.join(' ')} />
    </svg>
  );
}
