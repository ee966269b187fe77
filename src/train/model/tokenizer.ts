import { Template } from '@huggingface/jinja';
import { Tokenizer as HuggingFaceTokenizer } from '@huggingface/tokenizers';
import { asString, isObject, type JsonObject } from '../../platform/json';
import type { VocabularyData } from '../../store/vocabulary';

/** The printable character that a byte-level BPE vocabulary writes for each byte. */
export function byteAlphabet(): string[] {
  let substitutes = 0;
  return Array.from({ length: 256 }, (_, byte) => {
    const printable = (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
    return String.fromCodePoint(printable ? byte : 256 + substitutes++);
  });
}

/** From tokenizer.json and tokenizer_config.json. */
export class Tokenizer {
  private readonly inner: HuggingFaceTokenizer;
  private readonly templates = new Map<string, Template>();

  constructor(
    readonly definition: JsonObject,
    readonly settings: JsonObject,
  ) {
    this.inner = new HuggingFaceTokenizer(definition, settings);
  }

  /** `atStart` adds what the model expects a text to begin with, if anything. */
  encode(text: string, atStart = false): number[] {
    return this.inner.encode(text, { add_special_tokens: atStart }).ids;
  }

  get hasChatTemplate(): boolean {
    return this.templateText() !== undefined;
  }

  /** Through the chat template, which brings its own special tokens. `variables` has the `messages`. */
  chat(variables: JsonObject): string {
    const names = Object.keys(this.settings).filter((key) => key.endsWith('_token'));
    const special = Object.fromEntries(names.map((name) => [name, this.specialToken(name)]));
    const text =
      (variables.tools ? this.templateText('tool_use') : undefined) ?? this.templateText() ?? '';
    const template = this.templates.get(text) ?? new Template(text);
    this.templates.set(text, template);
    // transformers always defines these, and some templates test them against none.
    return template.render({ tools: null, documents: null, ...special, ...variables });
  }

  endId(): number | undefined {
    const token = this.specialToken('eos_token');
    return token === undefined ? undefined : this.inner.token_to_id(token);
  }

  nameOf(id: number): string | undefined {
    return this.inner.id_to_token(id);
  }

  size(): number {
    return [...this.inner.get_vocab(true).values()].reduce((most, id) => Math.max(most, id + 1), 0);
  }

  /** The first character that would be lost or changed in encoding, if there is one. */
  unencodable(text: string): string | undefined {
    const survives = (part: string): boolean => {
      try {
        const back = this.inner.decode(this.encode(part), {
          skip_special_tokens: false,
          clean_up_tokenization_spaces: false,
        });
        // SentencePiece may add or drop a first space.
        return back.normalize().replace(/^ +/, '') === part.normalize().replace(/^ +/, '');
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
    const isByteLevel = JSON.stringify(this.definition.decoder ?? null).includes('"ByteLevel"');
    const bytes = Array.from({ length: size }, (_, id) => {
      const token = this.nameOf(id) ?? '';
      if (isByteLevel && !added.has(id)) return Uint8Array.from(token, (c) => byteOf.get(c) ?? 0);
      // SentencePiece's way with a byte and a space.
      const byte = /^<0x([0-9A-F]{2})>$/.exec(token)?.[1];
      return byte
        ? Buffer.from(byte, 'hex')
        : Buffer.from(added.has(id) ? token : token.replaceAll('▁', ' '));
    });
    return { bytes, specialIds: [...added].filter(([, t]) => t.special).map(([id]) => id) };
  }

  private specialToken(name: string): string | undefined {
    const token = this.settings[name];
    return asString(isObject(token) ? token.content : token);
  }

  private templateText(wanted = 'default'): string | undefined {
    const { chat_template: given } = this.settings;
    const named = Array.isArray(given)
      ? given.filter(isObject).find(({ name }) => name === wanted)
      : undefined;
    return asString(named?.template ?? given);
  }
}
