import { Tokenizer as HuggingFaceTokenizer } from '@huggingface/tokenizers';
import type { VocabularyData } from '../../runs/folder/vocabulary';
import type { JsonObject } from '../../runs/io/json';

/** The printable character that a byte-level BPE vocabulary writes for each byte. */
export function byteAlphabet(): string[] {
  let substitutes = 0;
  return Array.from({ length: 256 }, (_, byte) => {
    const printable = (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
    return String.fromCodePoint(printable ? byte : 256 + substitutes++);
  });
}

/** A byte-level BPE tokenizer, from the two files of a Hugging Face folder. */
export class Tokenizer {
  private readonly inner: HuggingFaceTokenizer;

  constructor(
    readonly definition: JsonObject,
    readonly settings: JsonObject,
  ) {
    this.inner = new HuggingFaceTokenizer(definition, settings);
  }

  encode(text: string): number[] {
    return this.inner.encode(text, { add_special_tokens: false }).ids;
  }

  /** The first character that would be lost or changed in encoding, if there is one. */
  unencodable(text: string): string | undefined {
    const survives = (part: string): boolean => {
      try {
        const back = this.inner.decode(this.encode(part), {
          skip_special_tokens: false,
          clean_up_tokenization_spaces: false,
        });
        return back.normalize() === part.normalize();
      } catch {
        return false;
      }
    };
    if (text === '' || survives(text)) return undefined;
    // Some characters, such as a byte-order mark, are dropped only at the start of decoded text.
    return [...new Set(text)].find(
      (character) => !survives(character) && !survives(`1${character}`),
    );
  }

  /** Leaves out special tokens. */
  decode(ids: number[]): string {
    if (ids.length === 0) return '';
    return this.inner.decode(ids, {
      skip_special_tokens: true,
      clean_up_tokenization_spaces: false,
    });
  }

  vocabulary(size: number): VocabularyData {
    const added = this.inner.get_added_tokens_decoder();
    const byteOf = new Map(byteAlphabet().map((character, byte) => [character, byte]));
    const bytes = Array.from({ length: size }, (_, id) => {
      const token = this.inner.id_to_token(id) ?? '';
      return added.has(id) ? Buffer.from(token) : Uint8Array.from(token, (c) => byteOf.get(c) ?? 0);
    });
    return { bytes, specialIds: [...added].filter(([, t]) => t.special).map(([id]) => id) };
  }
}
