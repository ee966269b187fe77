import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomically, writeJson } from '../../platform/atomic';
import { atPath, fileError } from '../../platform/errors';
import { readJsonObject, type JsonObject } from '../../platform/json';
import { readText } from '../../platform/text';
import { Tokenizer } from './tokenizer';

export const TOKENIZER_FILE = 'tokenizer.json';
const SETTINGS_FILE = 'tokenizer_config.json';
const SPECIAL_TOKENS_FILE = 'special_tokens_map.json';
const TEMPLATE_FILE = 'chat_template.jinja';
export const OPTIONAL_TOKENIZER_FILES = [SETTINGS_FILE, SPECIAL_TOKENS_FILE, TEMPLATE_FILE];

export const NO_TOKENIZER = `it has no ${TOKENIZER_FILE}. Load its tokenizer in transformers, and save_pretrained writes one`;

export function readTokenizer(folder: string): Tokenizer {
  const path = join(folder, TOKENIZER_FILE);
  const template = join(folder, TEMPLATE_FILE);
  if (!existsSync(path)) throw fileError(folder, NO_TOKENIZER);
  const optional = (name: string): JsonObject =>
    existsSync(join(folder, name)) ? readJsonObject(join(folder, name)) : {};
  const settings = {
    ...optional(SPECIAL_TOKENS_FILE),
    ...optional(SETTINGS_FILE),
    ...(existsSync(template) && { chat_template: readText(template, 2 ** 20) }),
  };
  return atPath(path, () => new Tokenizer(readJsonObject(path), settings));
}

/** `end` and `padding` are tokens' ids. */
export function writeTokenizer(
  folder: string,
  tokenizer: Tokenizer,
  end: number,
  padding: number | undefined,
): void {
  writeAtomically(join(folder, TOKENIZER_FILE), `${JSON.stringify(tokenizer.definition)}\n`);
  writeJson(join(folder, SETTINGS_FILE), {
    // An adapter's folder has no config.json to tell the class by.
    tokenizer_class: 'PreTrainedTokenizerFast',
    // GPT-2's comes from its own class.
    eos_token: tokenizer.nameOf(end),
    ...tokenizer.settings,
    ...(padding !== undefined && { pad_token: tokenizer.nameOf(padding) }),
  });
}
