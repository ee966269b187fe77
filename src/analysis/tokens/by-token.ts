// Sums over a step, for each entry of the vocabulary.
import type { Step } from '../../run/step';

/** As in a response, a part of a character has no text of its own. */
export function spellAlone(step: Step, id: number): { text: string; special: boolean } {
  const {
    text: [text],
    special,
  } = step.spell([id]);
  return { text: /^\ufffd+$/.test(text) ? '' : text, special: special.length > 0 };
}

/** No vocabulary has over a million entries, so only a damaged id is past this. */
const SLOTS = 2 ** 21;

/** Sums are kept in an array, which is several times as fast as a map. Tokens that are only text have negative ids, and take the odd slots. */
export const slotOf = (id: number): number => ((id << 1) ^ (id >> 31)) & (SLOTS - 1);

/** `sums`, or a longer copy that has `width` numbers for the slot of each of `ids`. */
export function withRoomFor(sums: Float64Array, ids: Int32Array, width: number): Float64Array {
  let bits = 0;
  for (let t = 0; t < ids.length; t++) bits |= slotOf(ids[t]);
  const needed = width * 2 ** (32 - Math.clz32(bits));
  if (needed <= sums.length) return sums;
  const longer = new Float64Array(needed);
  longer.set(sums);
  return longer;
}
