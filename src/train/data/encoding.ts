// A row's text, messages or token ids, as the model will read them.
import type { DataRow } from '../../logs/datasets';
import { fileError, InputError } from '../../platform/errors';
import { stringifyJson } from '../../platform/json';
import { quoted } from '../../rewards/blame';
import { randomStream } from '../../rl/random';
import type { Message } from '../../run/step';
import type { Setting } from '../method';
import type { Model } from '../model/model';
import { checkLengthFits } from '../models';
import { TASKS } from '../tasks';
import { CARELESS } from '../tasks/task';
import { chatOf, messageOf, templated, type Chat } from './chat';
import type { Placed } from './problem';

export interface Encoded {
  readonly text: string;
  readonly ids: number[];
  readonly turns?: readonly Message[] | undefined;
  /** What went through the chat template. */
  readonly chat?: Chat | undefined;
  /** Whether encoding `text` gives `ids`. */
  readonly isPlain: boolean;
}

export function missingColumn({ place, fields }: DataRow, name: string, advice = ''): InputError {
  const columns = Object.keys(fields).filter((key) => fields[key] !== null);
  return fileError(
    place,
    `the row has no "${name}". It has ${columns.join(', ') || 'nothing'}${advice}`,
  );
}

function givenIds(
  { tokenizer, architecture: { vocabulary } }: Model,
  place: string,
  name: string,
  value: unknown,
): Encoded | undefined {
  const items = Array.isArray(value) ? (value as unknown[]) : undefined;
  if (!items?.every((item) => typeof item === 'number')) return undefined;
  const stray = items.find((id) => !Number.isInteger(id) || id < 0 || id >= vocabulary);
  if (stray !== undefined) {
    throw fileError(
      place,
      `"${name}" holds the token id ${stray}, and the model's vocabulary has only 0 to ${vocabulary - 1}`,
    );
  }
  if (items.length === 0) throw fileError(place, `"${name}" is empty`);
  return { text: tokenizer.decode(items), ids: items, isPlain: false };
}

/** Messages are also given as their contents, a line apart, which is how a model with no chat template reads them. */
function givenText(
  { tokenizer }: Model,
  place: string,
  name: string,
  value: unknown,
): { text: string; turns: Message[] | undefined } {
  const items = Array.isArray(value) ? (value as unknown[]) : undefined;
  const turns = items?.map(messageOf).filter((turn) => turn !== undefined);
  if (typeof value !== 'string' && (!turns || turns.length !== items?.length)) {
    throw fileError(
      place,
      `"${name}" must be text, a list of messages with a role and text content, or token ids, not ${stringifyJson(value).slice(0, 80)}`,
    );
  }
  const text = turns?.map(({ content }) => content).join('\n') ?? (value as string);
  const stray = tokenizer.unencodable(text);
  if (stray !== undefined) {
    const code = (stray.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
    throw fileError(
      place,
      `the model's vocabulary cannot encode ${quoted(stray)} (U+${code}) in "${name}": ${quoted(text)}`,
    );
  }
  return { text, turns };
}

export function encodePrompt(model: Model, row: DataRow, name: string, value: unknown): Encoded {
  const { place } = row;
  const given = givenIds(model, place, name, value);
  if (given) return given;
  const { tokenizer } = model;
  const { text, turns } = givenText(model, place, name, value);
  if (text === '') throw fileError(place, `"${name}" is empty`);
  const plainTurns = turns?.map(({ role, content }) => ({ role, content }));
  if (turns && tokenizer.hasChatTemplate) {
    const chat = chatOf(row, turns);
    const ids = tokenizer.encode(templated(model, chat));
    return { text, turns: plainTurns, chat, ids, isPlain: false };
  }
  return {
    text,
    ids: tokenizer.encode(text, true),
    turns: turns && turns.length > 1 ? plainTurns : undefined,
    isPlain: true,
  };
}

/** Token ids are taken as they are. Text gets the end token, as in TRL, and messages what their template adds to the prompt's. */
export function encodeResponse(
  model: Model,
  place: string,
  name: string,
  value: unknown,
  prompt: Encoded,
): Encoded {
  const given = givenIds(model, place, name, value);
  if (given) return given;
  const { tokenizer, endIds } = model;
  const { text, turns } = givenText(model, place, name, value);
  // SentencePiece would begin a text of its own with a space.
  const following = (whole: number[], alone: string): number[] =>
    prompt.ids.every((id, i) => whole[i] === id)
      ? whole.slice(prompt.ids.length)
      : tokenizer.encode(alone);
  let ids = following(tokenizer.encode(prompt.text + text, true), text);
  if (turns && prompt.chat) {
    const start = templated(model, prompt.chat);
    const whole = templated(model, prompt.chat, turns);
    if (!whole.startsWith(start))
      throw fileError(
        place,
        `in the model's chat template, "${name}" does not follow on from the prompt. It must begin with the assistant's turn`,
      );
    ids = following(tokenizer.encode(whole), whole.slice(start.length));
    // What the template puts after the last end token is never sampled.
    const last = ids.findLastIndex((id) => endIds.includes(id));
    if (last >= 0) ids = ids.slice(0, last + 1);
  }
  return {
    text,
    ids: endIds.includes(ids.at(-1) ?? -1) ? ids : [...ids, endIds[0]],
    isPlain: false,
  };
}

/** Those that leave room for `responseTokens`. Any other is an error, unless the config says to skip it. */
export function fitting<T extends Placed>(
  { config, reference, machine, warn }: Setting,
  items: readonly T[],
  responseTokens: (item: T) => number,
): T[] {
  const positions = reference.architecture.positions;
  const fits = (item: T): boolean => item.promptIds.length + responseTokens(item) <= positions;
  const kept = items.filter(fits);
  const first = items.find((item) => !fits(item));
  const longest = kept.reduce(
    (most, item) => Math.max(most, item.promptIds.length + responseTokens(item)),
    0,
  );
  checkLengthFits({ reference, config, machine }, longest);
  if (!first) return kept;
  const why = `a prompt of ${first.promptIds.length} tokens and a response of up to ${responseTokens(first)} do not fit the model's ${positions} positions`;
  if (kept.length === 0) throw fileError(first.place, `${why}, and no other row fits either`);
  if (!config.data.filter_overlong_prompts)
    throw fileError(
      first.place,
      `${why}. Shorten it, or set data.filter_overlong_prompts to skip such rows`,
    );
  warn(
    `Skipped ${items.length - kept.length} of ${items.length} rows as too long. The first is ${first.place}: ${why}.`,
  );
  return kept;
}

const TASK_SAMPLES = 200;

/** A built-in model encodes any text, byte by byte, but has only ever read its own task's. */
export function warnOfUnfamiliarText(
  { config, reference: { tokenizer }, warn }: Setting,
  items: readonly Placed[],
): void {
  if (config.model !== null) return;
  const task = TASKS[config.data.task];
  const random = randomStream('familiar');
  const texts = Array.from({ length: TASK_SAMPLES }, () => task.draw(random)).map(
    (problem) => problem.prompt + task.demonstrate(problem, CARELESS, random),
  );
  const familiar = new Set([...texts, ...task.words].flatMap((text) => tokenizer.encode(text)));
  const strange = items.filter(({ promptIds }) => promptIds.some((id) => !familiar.has(id)));
  if (strange.length === 0) return;
  warn(
    `${strange.length} of ${items.length} prompts hold tokens that the built-in ${config.data.task} model has never seen, so expect nonsense from them. ` +
      `The first is ${strange[0].place}: ${quoted(strange[0].prompt)}. It knows prompts such as ${quoted(task.draw(random).prompt)}.`,
  );
}
