import { isUtf8 } from 'node:buffer';
import { writeAtomically } from '../platform/atomic';
import { describeError, fileError } from '../platform/errors';
import { readJsonObject } from '../platform/json';
import type { TokenTexts } from '../run/step';

export interface VocabularyData {
  /** By token id. */
  readonly bytes: readonly Uint8Array[];
  readonly specialIds: readonly number[];
}

export function writeVocabulary(path: string, { bytes, specialIds }: VocabularyData): void {
  const tokens = bytes.map((token) => Buffer.from(token).toString('base64'));
  writeAtomically(path, `${JSON.stringify({ tokens, special_ids: specialIds })}\n`);
}

/** Turns token ids into text, with no tokenizer. Without its file, it shows the ids. */
export class Vocabulary {
  readonly notice: string | undefined;
  private readonly tokens: readonly unknown[] = [];
  /** By id: the text of an ordinary token that is whole characters, or else null. */
  private readonly plain = new Map<number, string | null>();
  private readonly special = new Set<unknown>();

  constructor(path: string) {
    try {
      const { tokens, special_ids } = readJsonObject(path);
      if (!Array.isArray(tokens)) throw fileError(path, '"tokens" must be a list');
      this.tokens = tokens;
      if (Array.isArray(special_ids)) this.special = new Set(special_ids);
    } catch (error) {
      this.notice = `${describeError(error)}. Tokens are shown by their ids.`;
    }
  }

  /** By token id. */
  bytes(): Uint8Array[] {
    return this.tokens.map((token) => Buffer.from(String(token), 'base64'));
  }

  spell(ids: ArrayLike<number>): TokenTexts {
    const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
    const text: string[] = [];
    const special: number[] = [];
    for (let t = 0, midCharacter = false; t < ids.length; t++) {
      const plain = this.plainText(ids[t]);
      const needsDecoder = midCharacter;
      midCharacter = plain === null;
      if (plain !== null && !needsDecoder) {
        text.push(plain);
        continue;
      }
      const token = this.tokens[ids[t]];
      const known = typeof token === 'string';
      if (!known || this.special.has(ids[t])) {
        // A character left unfinished stays with the token that began it.
        if (t > 0) text[t - 1] += decoder.decode();
        special.push(t);
      }
      const bytes = known ? Buffer.from(token, 'base64') : Buffer.from(`<${ids[t]}>`);
      text.push(decoder.decode(bytes, { stream: t < ids.length - 1 }));
    }
    return { text, special };
  }

  private plainText(id: number): string | null {
    let text = this.plain.get(id);
    if (text === undefined) {
      const token = this.special.has(id) ? undefined : this.tokens[id];
      const bytes = typeof token === 'string' && token ? Buffer.from(token, 'base64') : undefined;
      this.plain.set(id, (text = bytes && isUtf8(bytes) ? bytes.toString() : null));
    }
    return text;
  }
}
