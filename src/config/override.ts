import { singleSetting, type Settings } from '../platform/settings';
import { configKeys, unknownKeyMessage } from './keys';

const WORDS = new Map<string, unknown>([
  ['true', true],
  ['false', false],
  ['null', null],
  ['none', null],
]);

/** Several keys end in each of these, and one is the usual meaning. */
const SHORT_NAMES = new Map([
  ['lr', 'actor.optim.lr'],
  ['temperature', 'rollout.temperature'],
]);

function parseValue(text: string): unknown {
  if (/^[[{]/.test(text)) {
    try {
      return JSON.parse(text);
    } catch {
      throw new RangeError('Write a list or an object as JSON, with double quotes.');
    }
  }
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

  const argument = /^(?:custom_reward_function\.)?reward_kwargs\.(.+)$/.exec(name)?.[1];
  if (argument !== undefined)
    return singleSetting(`custom_reward_function.reward_kwargs.${argument}`, parseValue(text));

  const leaves = configKeys().filter((key) => key.kind !== 'section');
  const exact = leaves.filter((key) => key.path === (SHORT_NAMES.get(name) ?? name));
  const matches = exact.length > 0 ? exact : leaves.filter((key) => key.path.endsWith(`.${name}`));
  if (matches.length === 1) {
    const [{ path, kind }] = matches;
    const isText =
      kind === 'text' || (kind === 'optional-text' && !/^(null|none)$|^\[/i.test(text));
    return singleSetting(path, isText ? text.replace(/^"(.*)"$/, '$1') : parseValue(text));
  }
  const inside = leaves.filter((key) => `.${key.path}`.includes(`.${name}.`));
  const candidates = (matches.length > 0 ? matches : inside).map((key) => key.path);
  throw new RangeError(
    candidates.length > 0
      ? `"${name}" is not one setting. Name one of ${candidates.join(', ')}.`
      : unknownKeyMessage(name),
  );
}
