// Whether a line of JSON may hold a phrase, told from its bytes.

import { viewOf } from '../../platform/bytes';

const hex = (code: number, digits: number): string => code.toString(16).padStart(digits, '0');
/** A backslash is doubled where a conversation is JSON inside a string. */
const literal = (bytes: Uint8Array): string =>
  Array.from(bytes, (byte) => `\\x${hex(byte, 2)}${byte === 0x5c ? '{1,2}' : ''}`).join('');

/** The ways in which JSON writers spell one character. */
function spellings(character: string): string[] {
  const units = character.split('').map((unit) => `\\u${hex(unit.charCodeAt(0), 4)}`);
  const forms = [character, JSON.stringify(character).slice(1, -1), units.join('')];
  return [...forms, ...(character === '/' ? ['\\/'] : [])].map((form) =>
    literal(Buffer.from(form)),
  );
}

/** A regex over a line's bytes as Latin-1. It matches wherever the line's text contains the phrase, ignoring case. */
function bytePattern(phrase: string): RegExp {
  const parts = Array.from(phrase.toLowerCase(), (lower) => {
    if (/[a-z0-9 ]/.test(lower)) return lower;
    return `(?:${[...new Set([lower, lower.toUpperCase()].flatMap(spellings))].join('|')})`;
  });
  return new RegExp(parts.join(''), 'i');
}

const GRAM = 4;
/** For shorter phrases, the regex alone is as fast. */
const SHORTEST_SAMPLED = 6;

/** A case-insensitive key for four bytes. */
const gramAt = (view: DataView, at: number): number =>
  Math.imul(view.getInt32(at, true) | 0x20202020, 0x9e3779b1) >>> 16;

/** For letters, digits and spaces. It looks at just enough places for each match to cover four bytes at one of them. */
function sampling(plain: string): (bytes: Buffer) => boolean {
  const stride = plain.length - GRAM + 1;
  const pattern = bytePattern(plain);
  const grams = new Uint8Array(2 ** 16);
  for (let at = 0; at < stride; at++) grams[gramAt(viewOf(Buffer.from(plain)), at)] = 1;
  return (bytes) => {
    const view = viewOf(bytes);
    for (let at = 0, last = bytes.length - GRAM; at <= last; at += stride) {
      if (!grams[gramAt(view, at)]) continue;
      if (pattern.test(bytes.toString('latin1', Math.max(at - stride, 0), at + plain.length)))
        return true;
    }
    return false;
  };
}

/** The test has no false negatives: it is true for every line whose text contains the phrase. */
export function phraseTest(phrase: string): (bytes: Buffer) => boolean {
  const pattern = bytePattern(phrase);
  const [plain] = phrase
    .toLowerCase()
    .split(/[^a-z0-9 ]+/)
    .sort((a, b) => b.length - a.length);
  const mayHold = plain.length >= SHORTEST_SAMPLED ? sampling(plain) : () => true;
  return (bytes) => mayHold(bytes) && pattern.test(bytes.toString('latin1'));
}
