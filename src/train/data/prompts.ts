// The prompts that are sampled for: a built-in task's, or rows in verl's or TRL's layout.
import { groundTruthOf, type DataRow } from '../../logs/datasets';
import { InputError } from '../../platform/errors';
import { asString, isCount, isObject, type JsonObject } from '../../platform/json';
import { randomStream, shuffled, type Random } from '../../rl/random';
import { OWN_DATA } from '../../store/layout';
import type { Setting } from '../method';
import { checkLengthFits } from '../models';
import { TASKS } from '../tasks';
import { drawProblems, type TaskProblem } from '../tasks/task';
import { encodePrompt, fitting, missingColumn } from './encoding';
import type { Problem } from './problem';
import { inEpochs, readSides } from './sides';

export interface Prompts {
  /** In the names of the held-out split and its metrics. */
  readonly name: string;
  /** The next to train on. */
  next(count: number, random: Random): Problem[];
  /** How far through the data it is, for a checkpoint. */
  readonly save?: () => JsonObject;
  /** The same for every step and seed. */
  readonly heldOut: readonly Problem[];
}

function problemOf({ config, reference, judge }: Setting, row: DataRow): Problem {
  const key = config.data.prompt_key;
  const { [key]: given = null, ...columns } = row.fields;
  if (given === null) throw missingColumn(row, key, '. data.prompt_key names the column');
  const { text, ids, turns, isPlain } = encodePrompt(reference, row, key, given);
  const problem = {
    place: row.place,
    prompt: text,
    promptIds: ids,
    prompt_ids: isPlain ? undefined : ids,
    prompt_turns: turns,
    messages: Array.isArray(given) && isObject(given[0]) ? given : undefined,
    data_source: asString(columns.data_source),
    ground_truth: groundTruthOf(columns),
    extra_info: columns.extra_info ?? undefined,
    columns,
  };
  judge.check(problem);
  return problem;
}

export function taskProblems(setting: Setting, drawn: readonly TaskProblem[]): Problem[] {
  const { data } = setting.config;
  const problems = drawn.map(({ prompt, ground_truth, data_source }) => {
    const place = `The ${data.task} task`;
    const promptIds = encodePrompt(setting.reference, { place, fields: {} }, 'prompt', prompt).ids;
    // Under each name that a TRL function may ask for it by.
    const columns = { data_source, ground_truth, answer: ground_truth, solution: ground_truth };
    return { place, prompt, promptIds, ground_truth, data_source, columns };
  });
  const longest = Math.max(...problems.map(({ promptIds }) => promptIds.length));
  const room = setting.reference.architecture.positions - longest;
  if (data.max_response_length > room) {
    throw new InputError(
      `data.max_response_length can be at most ${room} for the ${data.task} task and this model.`,
    );
  }
  checkLengthFits(setting, longest + data.max_response_length);
  return problems;
}

export function taskPrompts(setting: Setting): Prompts {
  const { task: name, val_max_samples } = setting.config.data;
  return {
    name,
    next: (count, random) =>
      taskProblems(setting, drawProblems(TASKS[name], 'training', count, random)),
    heldOut: taskProblems(
      setting,
      drawProblems(TASKS[name], 'held-out', val_max_samples, randomStream('held-out')),
    ),
  };
}

export async function loadPrompts(setting: Setting): Promise<Prompts> {
  const { data, seed } = setting.config;
  const sides = await readSides(setting, (rows) =>
    fitting(
      setting,
      rows.map((row) => problemOf(setting, row)),
      () => data.max_response_length,
    ),
  );
  if (!sides) return taskPrompts(setting);
  const at = inEpochs(sides.training, seed);
  const saved = setting.saved?.fields.prompts_drawn;
  let drawn = isCount(saved) ? saved : 0;
  return {
    name: OWN_DATA,
    next: (count) => Array.from({ length: count }, () => at(drawn++)),
    save: () => ({ prompts_drawn: drawn }),
    heldOut: shuffled(sides.heldOut, randomStream('held-out')).slice(0, data.val_max_samples),
  };
}
