// Hides secrets in settings and in text. python/rollscope/_secrets.py does the same, from the same patterns.
import patterns from '../../python/rollscope/secret_patterns.json';
import { isObject, stringsIn } from './json';

export const HIDDEN = '<hidden>';

const SECRET_NAME = new RegExp(patterns.secret_name);
const KEY_NAME = new RegExp(patterns.key_name);
const NAME_OF_A_PLACE = new RegExp(patterns.name_of_a_place);
const NAME_OF_A_FIELD = new RegExp(patterns.name_of_a_field);
const HARMLESS_VALUE = new RegExp(patterns.harmless_value);
const HARMLESS_KEY_VALUE = new RegExp(patterns.harmless_key_value);
const NAMED_IN_TEXT = new RegExp(patterns.named_in_text, 'g');
const VALUE_IN_TEXT = new RegExp(patterns.value_in_text, 'y');
const IN_ANY_TEXT = patterns.in_any_text.map((pattern) => new RegExp(pattern, 'g'));

/** In a sentence such as "unknown key: lr", these words are no names. */
const PLAIN_WORD = /^(key|token|secret|auth|cookie|credential)s?$/i;
/** A shorter value is too likely to stand in a text by chance. */
const MIN_DISTINCT_LENGTH = 6;

const snakeCase = (name: string): string =>
  name
    .replace(/([a-z0-9])([A-Z])/g, '$1_$2')
    .replace(/[^A-Za-z0-9]+/g, '_')
    .replace(/^_|_$/g, '')
    .toLowerCase();

function isSecret(name: string, value: unknown): boolean {
  if (Array.isArray(value)) return value.some((item) => isSecret(name, item));
  if (isObject(value))
    return Object.entries(value).some(
      ([key, item]) =>
        !isObject(item) && !NAME_OF_A_FIELD.test(snakeCase(key)) && isSecret(name, item),
    );
  if (typeof value !== 'string' && typeof value !== 'number') return false;
  const [words, text] = [snakeCase(name), String(value)];
  if (NAME_OF_A_PLACE.test(words) || HARMLESS_VALUE.test(text)) return false;
  if (SECRET_NAME.test(words)) return typeof value === 'string' || words.includes('pass');
  return (
    typeof value === 'string' &&
    KEY_NAME.test(words) &&
    !NAME_OF_A_FIELD.test(words) &&
    !HARMLESS_KEY_VALUE.test(text)
  );
}

/** Hides the values of `NAME=value`, `--name value` and `"name": "value"`, where the name says that it is secret. */
function hideNamedValues(text: string): string {
  let result = '';
  let done = 0;
  for (const match of text.matchAll(NAMED_IN_TEXT)) {
    const [, dashes, flag, assigned, colon] = match as (string | undefined)[];
    const name = flag ?? assigned ?? '';
    const start = match.index + match[0].length;
    if (match.index < done || !isSecret(name, 'any value')) continue;
    VALUE_IN_TEXT.lastIndex = start;
    const written = VALUE_IN_TEXT.exec(text)?.[0].replace(/,$/, '') ?? '';
    const quote = /^(\\"|["'])/.exec(written)?.[0] ?? '';
    const value = written.slice(quote.length, written.length - quote.length);
    const isProse =
      dashes === undefined &&
      PLAIN_WORD.test(name) &&
      (colon === ':' || value.length < MIN_DISTINCT_LENGTH);
    if (isProse || !isSecret(name, value)) continue;
    result += `${text.slice(done, start)}${quote}${HIDDEN}${quote}`;
    done = start + written.length;
  }
  return result + text.slice(done);
}

/** For a command, a URL or a message. */
export function hideSecretsInText(text: string): string {
  return IN_ANY_TEXT.reduce(
    (rest, pattern) => rest.replace(pattern, `$1${HIDDEN}`),
    hideNamedValues(text),
  );
}

/** A copy of settings with each secret replaced by `HIDDEN`. */
export function hideSecrets<T>(value: T): T {
  if (typeof value === 'string') return hideSecretsInText(value) as T;
  if (Array.isArray(value)) {
    const items: unknown[] = value;
    return items.map((item, i) => {
      const before = i > 0 ? items[i - 1] : undefined;
      const followsFlag = typeof before === 'string' && /^--[\w.-]+$/.test(before);
      const isFlag = typeof item === 'string' && item.startsWith('--');
      return followsFlag && !isFlag && isSecret(before, item) ? HIDDEN : hideSecrets(item);
    }) as T;
  }
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [
      name,
      isSecret(name, item) ? HIDDEN : hideSecrets(item),
    ]),
  ) as T;
}

export const holdsHiddenSecret = (value: unknown): boolean =>
  value !== undefined && JSON.stringify(value).includes(HIDDEN);

/** The parts of a text that `hideSecretsInText` replaces. */
function secretsInText(text: string): string[] {
  const kept = hideSecretsInText(text).split(HIDDEN);
  const pattern = kept.map((part) => part.replace(/\W/g, '\\$&')).join('(.*?)');
  return kept.length > 1 ? (new RegExp(`^${pattern}$`, 's').exec(text)?.slice(1) ?? []) : [];
}

/** The values of the secrets in some settings, which `hideValues` can then find where nothing names them. */
export function secretValues(settings: unknown): string[] {
  const found =
    typeof settings === 'string'
      ? secretsInText(settings)
      : Object.entries(settings ?? {}).flatMap(([name, item]) =>
          isSecret(name, item)
            ? stringsIn(item).map((text) => text.replace(/^(Bearer|Basic) +/, ''))
            : secretValues(item),
        );
  return found.filter((value) => value.length >= MIN_DISTINCT_LENGTH);
}

/** A copy in which no string holds any of these values. */
export function hideValues<T>(value: T, secrets: readonly string[]): T {
  if (secrets.length === 0) return value;
  if (typeof value === 'string')
    return secrets.reduce<string>((text, secret) => text.replaceAll(secret, HIDDEN), value) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => hideValues(item, secrets)) as T;
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, hideValues(item, secrets)]),
  ) as T;
}
