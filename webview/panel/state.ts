// What the panel is showing, besides the run and the cursor.

import { batch, signal } from '@preact/signals';
import type {
  Changes,
  GroupOrder,
  MeasureId,
  Overview,
  PassChoice,
  RescoreState,
  RunSummary,
  TokenPlace,
} from '../../src/protocol';
import { keep } from '../kept';
import { moveCursor } from '../run-state';

export const TABS = [
  'Curves',
  'Rollouts',
  'Clipping',
  'Findings',
  'Search',
  'Re-score',
  'Config',
] as const;
export type Tab = (typeof TABS)[number];
export const TRAIN = 'train';

/** What every part of the panel is given. */
export interface RunProps {
  readonly run: RunSummary;
  readonly overview: Overview;
  /** Under the cursor. */
  readonly step: number;
}

/** Null until the user chooses one. */
export const tab = keep<Tab | null>('tab', null);
export const playing = signal(false);
export const speed = keep('speed', 1);

export const split = keep('split', TRAIN);
export const colourBy = keep<string | undefined>('colourBy', undefined);
export const query = keep('query', '');
export const order = keep<GroupOrder>('order', 'trained');
export const pass = keep<PassChoice>('pass', 'all');

/** Null while what-if is closed. */
export const changes = keep<Changes | null>('changes', null);
/** A finding's id. Null is the first, and the empty text none. */
export const openFinding = keep<string | null>('openFinding', null);
export const measure = keep<MeasureId | undefined>('measure', undefined);
/** Whether the run has a config or a launch script to lead to. */
export const linked = signal(false);
export const rescoring = signal<RescoreState | null>(null);

/** Rollouts are numbered within a step and a split, so these hold only for the one they name. */
export interface InBatch<T> {
  readonly step: number;
  readonly split: string;
  readonly value: T;
}

export const listPosition = keep<InBatch<{ page: number } | { rollout: number }> | null>(
  'listPosition',
  null,
);
export const selectedToken = keep<InBatch<TokenPlace> | null>('selectedToken', null);

export function within<T>(
  stored: InBatch<T> | null,
  { step, split: name }: Omit<InBatch<T>, 'value'>,
): T | undefined {
  return stored?.step === step && stored.split === name ? stored.value : undefined;
}

/** Keeps a live run or a replay from moving on under someone who is reading a step. */
export function holdCursor({ step }: { readonly step: number }): void {
  playing.value = false;
  moveCursor(step);
}

/** Selects a token, and turns to its page. */
export function goToToken(
  { step, split: name }: Omit<InBatch<unknown>, 'value'>,
  place: TokenPlace,
): void {
  batch(() => {
    holdCursor({ step });
    selectedToken.value = { step, split: name, value: place };
    listPosition.value = { step, split: name, value: { rollout: place.rollout } };
  });
}

/** From another tab. A filter left in the list could hide what is wanted, so it is cleared. */
export function openRollouts(step: number, name: string, place?: TokenPlace): void {
  batch(() => {
    moveCursor(step);
    split.value = name;
    tab.value = 'Rollouts';
    if (!place) return;
    query.value = '';
    goToToken({ step, split: name }, place);
  });
}

/** Turns to the page that has a rollout, under a filter that it passes. */
export function openRollout(
  step: number,
  name: string,
  rollout: number | undefined,
  filter = '',
): void {
  batch(() => {
    query.value = filter;
    openRollouts(step, name);
    listPosition.value = rollout === undefined ? null : { step, split: name, value: { rollout } };
  });
}

export function setQuery(text: string): void {
  listPosition.value = null;
  query.value = text;
}
