// Sums over a step, for each entry of the vocabulary.
import type { Step } from '../runs/step';

/** As in a response, a part of a character has no text of its own. */
export function spellAlone(step: Step, id: number): { text: string; special: boolean } {
  const {
    text: [text],
    special,
  } = step.spell([id]);
  return { text: /^\ufffd+$/.test(text) ? '' : text, special: special.length > 0 };
}

/** Sums are kept in arrays of this length, which are several times as fast as a map. Only their touched parts take memory. */
export const TOKEN_SLOTS = 2 ** 21;

/** No vocabulary has over a million entries. The negative ids of tokens that are only text take the upper half. */
export const slotOf = (id: number): number => id & (TOKEN_SLOTS - 1);
