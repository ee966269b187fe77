// The run that this webview shows, and its step cursor. The extension owns both.

import { computed, signal } from '@preact/signals';
import { bisectRight } from 'd3-array';
import type { Cursor, RunEntry } from '../src/protocol';
import { onHostEvent, request } from './host';

/** Several, where runs are compared. */
export const entries = signal<readonly RunEntry[]>([]);
export const entry = computed(() => entries.value.at(0));
export const cursor = signal<Cursor>('latest');
export const runPath = computed(() => entry.value?.path);

export function moveCursor(to: Cursor): void {
  if (to === cursor.peek()) return;
  cursor.value = to;
  void request('setCursor', { cursor: to });
}

export function connect(restored?: Cursor): void {
  onHostEvent((event) => {
    if (event.type === 'runs') entries.value = event.entries;
    if (event.type === 'cursor') cursor.value = event.cursor;
  });
  if (restored !== undefined) cursor.value = restored;
  void request('ready', { cursor: restored });
}

/** The index of the last of the rising `steps` that is not after `step`, or −1. */
export function indexAtOrBefore(steps: Float64Array, step: number): number {
  return bisectRight(steps, step) - 1;
}

/** The step of the run that a cursor points at. */
export function stepAt(steps: Float64Array, at: Cursor): number | undefined {
  return steps.at(at === 'latest' ? -1 : Math.max(indexAtOrBefore(steps, at), 0));
}
