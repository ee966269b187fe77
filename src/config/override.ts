import { configKeys, unknownKeyMessage } from './keys';
import { singleSetting, type Settings } from './settings';

const WORDS = new Map<string, unknown>([
  ['true', true],
  ['false', false],
  ['null', null],
  ['none', null],
]);

function parseValue(text: string): unknown {
  const word = text.toLowerCase();
  if (WORDS.has(word)) return WORDS.get(word);
  return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/.test(word) ? Number(word) : text;
}

/**
 * Reads `KEY=VALUE`. The key is a dotted path, or the end of one where that is unique. Throws a
 * `RangeError` whose message says what to write instead.
 */
export function parseOverride(assignment: string): Settings {
  const equals = assignment.indexOf('=');
  if (equals < 1) throw new RangeError('Write it as KEY=VALUE.');
  const name = assignment.slice(0, equals).trim();
  const text = assignment.slice(equals + 1).trim();

  const leaves = configKeys().filter((key) => key.kind !== 'section');
  const exact = leaves.filter((key) => key.path === name);
  const matches = exact.length > 0 ? exact : leaves.filter((key) => key.path.endsWith(`.${name}`));
  if (matches.length === 1) {
    const [{ path, kind }] = matches;
    return singleSetting(path, kind === 'text' ? text.replace(/^"(.*)"$/, '$1') : parseValue(text));
  }
  const inside = leaves.filter((key) => `.${key.path}`.includes(`.${name}.`));
  const candidates = (matches.length > 0 ? matches : inside).map((key) => key.path);
  throw new RangeError(
    candidates.length > 0
      ? `"${name}" is not one setting. Name one of ${candidates.join(', ')}.`
      : unknownKeyMessage(name),
  );
}
