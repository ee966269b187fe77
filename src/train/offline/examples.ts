// Rows of demonstrations and of preference pairs, in TRL's layouts.
import { groundTruthOf, type DataRow } from '../../logs/datasets';
import { fileError } from '../../platform/errors';
import { isObject } from '../../platform/json';
import type { Message, RolloutTokens } from '../../run/step';
import type { RolloutRecord } from '../../store/step-encoder';
import {
  encodePrompt,
  encodeResponse,
  fitting,
  missingColumn,
  type Encoded,
} from '../data/encoding';
import type { Placed } from '../data/problem';
import type { Setting } from '../method';
import type { Sequence } from '../model/passes';
import { promptId } from '../tasks/task';

/** A prompt with one response to imitate, or with two: the chosen, then the rejected. */
export interface Example extends Placed {
  readonly prompt_turns: readonly Message[] | undefined;
  readonly ground_truth: unknown;
  readonly responses: readonly Encoded[];
}

function exampleOf(
  { reference }: Setting,
  row: DataRow,
  prompt: [string, unknown],
  responses: [string, unknown][],
): Example {
  const { place, fields } = row;
  const asked = encodePrompt(reference, row, ...prompt);
  const { text, ids, turns } = asked;
  const encoded = responses.map((response) => encodeResponse(reference, place, ...response, asked));
  return {
    place,
    prompt: text,
    promptIds: ids,
    prompt_turns: turns,
    ground_truth: groundTruthOf(fields),
    responses: encoded,
  };
}

const fittingExamples = (setting: Setting, examples: readonly Example[]): Example[] =>
  fitting(setting, examples, ({ responses }) =>
    Math.max(...responses.map(({ ids }) => ids.length)),
  );

export function parseDemonstrations(setting: Setting, rows: readonly DataRow[]): Example[] {
  const key = setting.config.data.prompt_key;
  const examples = rows.map((row) => {
    const { [key]: prompt = null, completion = null, response = null, messages } = row.fields;
    if (Array.isArray(messages) && (completion ?? response) === null) {
      return exampleOf(
        setting,
        row,
        ['messages', messages.slice(0, -1)],
        [['messages', messages.slice(-1)]],
      );
    }
    if (prompt === null)
      throw missingColumn(row, key, '. A demonstration is a prompt and a completion, or messages');
    if ((completion ?? response) === null) throw missingColumn(row, 'completion');
    return exampleOf(
      setting,
      row,
      [key, prompt],
      [[completion === null ? 'response' : 'completion', completion ?? response]],
    );
  });
  return fittingExamples(setting, examples);
}

/** How much of their start two responses share: messages, ids, or text up to a word's end. Each keeps something. */
function sharedStart(a: string | unknown[], b: string | unknown[]): number {
  let length = 0;
  while (
    length < Math.min(a.length, b.length) - 1 &&
    JSON.stringify(a[length]) === JSON.stringify(b[length])
  )
    length++;
  if (typeof a !== 'string') return length;
  const space = a.slice(0, length + 1).search(/\s+\S*$/);
  return space > 0 && space <= length ? space : 0;
}

const isSequence = (value: unknown): value is string | unknown[] =>
  typeof value === 'string' || Array.isArray(value);

export function parsePairs(setting: Setting, rows: readonly DataRow[]): Example[] {
  const key = setting.config.data.prompt_key;
  const examples = rows.map((row) => {
    const { [key]: prompt = null, chosen = null, rejected = null } = row.fields;
    if (chosen === null || rejected === null)
      throw missingColumn(row, chosen === null ? 'chosen' : 'rejected');
    const pair = (start: unknown, a: unknown, b: unknown): Example =>
      exampleOf(
        setting,
        row,
        [key, start],
        [
          ['chosen', a],
          ['rejected', b],
        ],
      );
    // A conversation that starts with the user's turn repeats the prompt, whether or not the row also has it apart.
    const repeats =
      Array.isArray(chosen) &&
      chosen.length > 1 &&
      isObject(chosen[0]) &&
      chosen[0].role !== 'assistant';
    if (prompt !== null && !repeats) return pair(prompt, chosen, rejected);
    if (!isSequence(chosen) || !isSequence(rejected)) throw missingColumn(row, key);
    const cut = sharedStart(chosen, rejected);
    if (cut === 0)
      throw fileError(
        row.place,
        `"chosen" and "rejected" must start with the same prompt, or hold only the responses to "${key}"`,
      );
    return pair(chosen.slice(0, cut), chosen.slice(cut), rejected.slice(cut));
  });
  return fittingExamples(setting, examples);
}

export const sequencesOf = (examples: readonly Example[]): Sequence[] =>
  examples.flatMap(({ promptIds, responses }) =>
    responses.map(({ ids }) => ({ prompt: promptIds, response: ids })),
  );

/** What a method found out about one response. */
export interface Measured extends Pick<RolloutRecord, 'reward' | 'side'> {
  readonly signals: RolloutTokens['signals'];
}

/** A group for each example. `measurements` is [sequences]. */
export function recordsOf(
  examples: readonly Example[],
  measurements: readonly Measured[],
): RolloutRecord[] {
  return examples.flatMap(({ prompt, prompt_turns, ground_truth, responses }, group) =>
    responses.map(({ text, ids }, i) => {
      const { signals, ...facts } = measurements[group * responses.length + i];
      const about = {
        group: String(group),
        prompt,
        prompt_id: promptId(prompt),
        prompt_turns,
        ground_truth,
      };
      return { ...about, ...facts, response: text, tokens: { ids: Int32Array.from(ids), signals } };
    }),
  );
}
