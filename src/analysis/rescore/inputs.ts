// A reward function's inputs for a logged rollout: from the log, and from a dataset joined by prompt.
import { groundTruthOf, type DataRow } from '../../logs/datasets';
import { asString, isObject, type JsonObject } from '../../platform/json';
import type { RewardSample } from '../../rewards/messages';
import { promptOf } from '../../run/chat';
import type { Step } from '../../run/step';

const squeezed = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** Null marks a prompt that has several rows with different answers, so no row can be chosen. */
type Rows = Map<string, JsonObject | null>;

function add(rows: Rows, text: string, row: JsonObject): void {
  const key = squeezed(text);
  const answerOf = (of: JsonObject): string => JSON.stringify(groundTruthOf(of));
  const other = rows.get(key);
  rows.set(key, other === undefined || (other && answerOf(other) === answerOf(row)) ? row : null);
}

/** A log stores the prompt after the chat template is applied, so rows are also indexed by their last question. */
export class PromptIndex {
  private readonly byText: Rows = new Map();
  private readonly byQuestion: Rows = new Map();
  private readonly found = new Map<string, JsonObject | undefined>();

  constructor(
    rows: readonly DataRow[],
    readonly key: string,
  ) {
    for (const { fields } of rows) {
      const { text = '', turns } = promptOf(fields[key]) ?? {};
      add(this.byText, turns?.map(({ content }) => content).join(' ') ?? text, fields);
      add(this.byQuestion, turns?.findLast(({ role }) => role === 'user')?.content ?? text, fields);
    }
    this.byQuestion.delete('');
  }

  /** If a prompt contains several known questions, the longest question is the match. */
  find(prompt: string): JsonObject | undefined {
    if (!this.found.has(prompt)) {
      const text = squeezed(prompt);
      const within = (): JsonObject | null | undefined =>
        [...this.byQuestion]
          .filter(
            ([question]) =>
              ` ${text} `.includes(` ${question} `) ||
              (question.length > 20 && text.includes(question)),
          )
          .sort(([a], [b]) => b.length - a.length)
          .at(0)?.[1];
      this.found.set(
        prompt,
        (this.byText.has(text) ? this.byText.get(text) : within()) ?? undefined,
      );
    }
    return this.found.get(prompt);
  }
}

export interface Input {
  readonly sample: RewardSample;
  /** The arguments that neither the log nor the dataset has. */
  readonly lacks: readonly string[];
  readonly joined: boolean;
}

export function inputOf(step: Step, index: number, dataset: PromptIndex | undefined): Input {
  const text = step.text(index);
  const row = text.prompt === undefined ? undefined : dataset?.find(text.prompt);
  const { [dataset?.key ?? '']: given, ...columns } = row ?? {};
  const ground_truth = groundTruthOf(columns) ?? text.ground_truth;
  const data_source = asString(columns.data_source) ?? text.data_source;
  // In another trainer's log, the extra fields are other log columns, not the reward function's inputs.
  const extra_info = columns.extra_info ?? (step.derived ? undefined : (text.extra_info ?? {}));
  const ids = step.tokens(index)?.ids;
  const completion_ids = ids?.every((id) => id >= 0) ? [...ids] : undefined;
  const logged = {
    ...(isObject(text.extra_info) && text.extra_info),
    data_source,
    ground_truth,
    answer: ground_truth,
    solution: ground_truth,
    ...(isObject(text.columns) && text.columns),
  };
  const all = Object.fromEntries(
    Object.entries({ ...logged, ...columns }).filter(([, value]) => value !== undefined),
  );
  const isChat = Array.isArray(given) && isObject(given[0]);
  return {
    sample: {
      data_source: data_source ?? null,
      ground_truth: ground_truth ?? null,
      extra_info: extra_info ?? {},
      completion_ids: completion_ids ?? [],
      solution_str: text.response ?? '',
      completion: text.completion,
      prompt: isChat ? given : (text.prompt_turns ?? text.prompt ?? ''),
      columns: all,
    },
    lacks: Object.entries({
      data_source,
      ground_truth,
      extra_info,
      completion_ids,
      prompts: text.prompt,
    }).flatMap(([name, value]) => (value === undefined ? name : [])),
    joined: row !== undefined,
  };
}
