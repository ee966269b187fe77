// A step's rollouts, from the rows that another trainer logged.

import { groups as groupBy } from 'd3-array';
import { isObject } from '../../platform/json';
import { chatOf, promptOf, responseOf, type Chat } from '../../run/chat';
import type { Rollout, RolloutText, Step } from '../../run/step';
import { numberOf } from '../../run/values';
import type { Row } from '../log';
import { cell, columnFinder } from './columns';
import { flagOf, otherCells, rewardsOf, type Entry, type TableContext } from './rewards';
import { StoredText, whole } from './stored-text';
import { TokenArrays } from './token-arrays';

function idOf({ row, columns }: Entry): string | undefined {
  const id = cell(row, columns.group);
  return typeof id === 'string' || typeof id === 'number' || typeof id === 'bigint'
    ? String(id)
    : undefined;
}

/** A row may hold a whole group, as a list of responses and a list of their rewards. */
function unpacked(entry: Entry): Entry[] {
  const { row, columns } = entry;
  const [responses, rewards] = [columns.response, columns.reward ?? columns.score].map((column) =>
    cell(row, column),
  );
  if (!Array.isArray(responses) || !Array.isArray(rewards) || rewards.length !== responses.length)
    return [entry];
  const isList = (name: string, value: unknown): value is unknown[] =>
    Array.isArray(value) &&
    value.length === responses.length &&
    (name !== columns.prompt || !isObject(value[0]));
  return responses.map((_, i) => ({
    columns,
    row: Object.fromEntries(
      Object.entries(row).map(([name, value]) => [name, isList(name, value) ? value[i] : value]),
    ),
  }));
}

/** If ids distinguish a rollout's outputs, the outputs become its turns. The last output has the rollout's score. */
function joinOutputs(entries: readonly Entry[], { layout }: TableContext): readonly Entry[] {
  const parsed = entries.flatMap((entry) => {
    const id = layout?.parseId?.(idOf(entry) ?? '');
    return id ? { ...entry, id } : [];
  });
  if (parsed.length < entries.length) return entries;
  return groupBy(parsed, ({ id }) => id.rollout).map(([, outputs]) => {
    outputs.sort((a, b) => a.id.output - b.id.output);
    const first = outputs[0];
    const { row, columns } = outputs[outputs.length - 1];
    const { prompt = '', response = '', group = '' } = columns;
    const joined = outputs.length > 1 && {
      [prompt]: first.row[prompt],
      [response]: outputs.map((output) => ({
        role: 'assistant',
        content: whole(output.row[response]),
      })),
    };
    return { columns, row: { ...row, ...joined, [group]: first.id.group } };
  });
}

function groupsOf(
  entries: readonly Entry[],
  { layout, groupSize }: TableContext,
): { groups: string[]; derived?: string } {
  const ids = entries.map(idOf);
  if (ids.every((id) => id !== undefined)) return { groups: ids };
  const prompts = entries.map(({ row, columns }) => chatOf(cell(row, columns.prompt))?.text);
  if (prompts.every((prompt) => prompt === undefined))
    return {
      groups: entries.map((_, i) => String(i)),
      derived: 'not logged, so each rollout stands alone',
    };

  if (layout?.hasAdjacentGroups === true || groupSize !== undefined) {
    let group = -1;
    let size = 0;
    const groups = prompts.map((prompt, i) => {
      if (i === 0 || prompt !== prompts[i - 1] || size === groupSize)
        [group, size] = [group + 1, 0];
      size++;
      return String(group);
    });
    return { groups, derived: 'rebuilt from neighbouring rows with the same prompt' };
  }
  const numbers = new Map<string | undefined, number>();
  const groups = prompts.map((prompt) =>
    String(numbers.get(prompt) ?? numbers.set(prompt, numbers.size).size - 1),
  );
  return { groups, derived: 'rebuilt from rows with the same prompt' };
}

function textOf(entry: Entry, taken: readonly string[]): RolloutText {
  const { row, columns } = entry;
  const prompt = promptOf(cell(row, columns.prompt));
  let read: Chat | undefined;
  const response = (): Chat | undefined =>
    (read ??= responseOf(whole(cell(row, columns.response)), cell(row, columns.prompt)));
  const extra = otherCells(entry).filter(
    ([name, value]) => !taken.includes(name) && value !== null && value !== undefined,
  );
  return {
    prompt: prompt?.text,
    prompt_turns: prompt?.turns,
    get response() {
      return response()?.text;
    },
    get response_turns() {
      return response()?.turns;
    },
    ground_truth: cell(row, columns.truth),
    data_source: promptOf(cell(row, columns.dataSource))?.text,
    ref_response: promptOf(cell(row, columns.referenceResponse))?.text,
    extra_info: extra.length > 0 ? Object.fromEntries(extra) : undefined,
  };
}

const codePoints = (text: string): number =>
  text.length - (text.match(/[\ud800-\udbff](?=[\udc00-\udfff])/g)?.length ?? 0);

function charactersOf({ row, columns }: Entry): number | undefined {
  const value = cell(row, columns.response);
  if (value instanceof StoredText) return value.characters;
  const { text, turns } = chatOf(value) ?? {};
  // Role names that were added to join messages are no part of the response.
  const written =
    turns && typeof value !== 'string' ? turns.map(({ content }) => content).join('') : text;
  return written === undefined ? undefined : codePoints(written);
}

export function tableStep(
  address: Pick<Step, 'step' | 'split' | 'notices' | 'repeats'>,
  rows: readonly Row[],
  context: TableContext,
): Step {
  const columnsOf = columnFinder();
  const logged = rows.flatMap((row) => unpacked({ row, columns: columnsOf(row) }));
  const entries = joinOutputs(logged, context);

  const rewards = rewardsOf(entries, context);
  const { groups, derived } = groupsOf(entries, context);
  const arrays = new TokenArrays();
  const tokens = entries.map(({ row, columns }) => arrays.read(row, columns));

  const rollouts = entries.map((entry, index): Rollout => {
    const { row, columns } = entry;
    const length = tokens[index]?.ids.length ?? numberOf(cell(row, columns.tokenCount));
    return {
      index,
      group: groups[index],
      advantage: numberOf(cell(row, columns.advantage)),
      ref_reward: numberOf(cell(row, columns.referenceReward)),
      overlong: flagOf(cell(row, columns.overlong)),
      truncated: flagOf(cell(row, columns.truncated)),
      length,
      characters: length === undefined ? charactersOf(entry) : undefined,
      useCount: 0,
      // Last, since V8 is slow to add fields after a spread.
      ...rewards.facts[index],
    };
  });

  return {
    ...address,
    limits: {},
    rollouts,
    microBatches: [],
    signalNames: [...arrays.signalNames],
    derived: { group: derived, reward: rewards.derived },
    text: (index) => textOf(entries[index], rewards.taken),
    wasPassedOver(index) {
      const response = cell(entries[index].row, entries[index].columns.response);
      return response instanceof StoredText && response.characters === undefined;
    },
    tokens: (index) => tokens[index],
    spell: (ids) => arrays.spell(ids),
    uses: () => [],
  };
}
