// State that survives hiding a panel and reloading the window.

import { effect, signal, type Signal } from '@preact/signals';
import type { SavedPanel } from '../src/protocol';
import { fromWire, toWire } from '../src/shared/wire';
import { vscode } from './host';
import { cursor, entries } from './run-state';

export const saved = fromWire(vscode.getState() ?? {}) as Partial<SavedPanel> &
  Record<string, unknown>;
const kept = new Map<string, Signal<unknown>>();

export function keep<T>(name: string, initial: T): Signal<T> {
  const state = signal((saved[name] ?? initial) as T);
  kept.set(name, state);
  return state;
}

export function saveStateOnChange(): void {
  effect(() => {
    const view = Object.fromEntries([...kept].map(([name, state]) => [name, state.value]));
    const paths = entries.value.length > 0 ? entries.value.map(({ path }) => path) : saved.paths;
    // A what-if bound that is off is infinite.
    vscode.setState(toWire({ ...view, paths, cursor: cursor.value }));
  });
}
