// A row's text, messages or token ids, as the model will read them.
import { quoted } from '../../rewards/blame';
import { randomStream } from '../../rl/random';
import type { DataRow } from '../../runs/datasets';
import { fileError, InputError } from '../../runs/io/errors';
import { isObject, stringifyJson } from '../../runs/io/json';
import type { Message } from '../../runs/step';
import type { Setting } from '../method';
import type { Model } from '../model/model';
import { TASKS } from '../tasks';
import { CARELESS } from '../tasks/task';
import type { Placed } from './problem';

export interface Encoded {
  readonly text: string;
  readonly ids: number[];
  readonly turns?: readonly Message[] | undefined;
}

function messageOf(item: unknown): Message | undefined {
  if (!isObject(item) || typeof item.role !== 'string') return undefined;
  const parts = Array.isArray(item.content)
    ? item.content.map((part: unknown) => (isObject(part) ? part.text : part))
    : [item.content];
  return parts.every((part) => typeof part === 'string')
    ? { role: item.role, content: parts.join('') }
    : undefined;
}

export function missingColumn({ place, fields }: DataRow, name: string, advice = ''): InputError {
  const columns = Object.keys(fields).filter((key) => fields[key] !== null);
  return fileError(
    place,
    `the row has no "${name}". It has ${columns.join(', ') || 'nothing'}${advice}`,
  );
}

/** The built-in models have no chat template, so messages become their contents, a line apart. */
export function encodeField(
  { tokenizer, config }: Model,
  place: string,
  name: string,
  value: unknown,
): Encoded {
  const items = Array.isArray(value) ? (value as unknown[]) : undefined;
  if (items?.every((item) => typeof item === 'number')) {
    const stray = items.find((id) => !Number.isInteger(id) || id < 0 || id >= config.vocab_size);
    if (stray !== undefined) {
      throw fileError(
        place,
        `"${name}" holds the token id ${stray}, and the model's vocabulary has only 0 to ${config.vocab_size - 1}`,
      );
    }
    return { text: tokenizer.decode(items), ids: items };
  }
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
  return {
    text,
    ids: tokenizer.encode(text),
    turns: turns && turns.length > 1 ? turns : undefined,
  };
}

export function encodePrompt(model: Model, place: string, name: string, value: unknown): Encoded {
  const prompt = encodeField(model, place, name, value);
  if (prompt.ids.length === 0) throw fileError(place, `"${name}" is empty`);
  return prompt;
}

/** Those that leave room for `responseTokens`. Any other is an error, unless the config says to skip it. */
export function fitting<T extends Placed>(
  { config, reference, warn }: Setting,
  items: readonly T[],
  responseTokens: (item: T) => number,
): T[] {
  const positions = reference.config.n_positions;
  const fits = (item: T): boolean => item.promptIds.length + responseTokens(item) <= positions;
  const [kept, first] = [items.filter(fits), items.find((item) => !fits(item))];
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
  const [task, random] = [TASKS[config.data.task], randomStream('familiar')];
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
