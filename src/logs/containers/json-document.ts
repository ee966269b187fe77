// Logs that are one JSON document: TRL's trainer_state.json, a W&B table, or a list of records.

import { basename, dirname } from 'node:path';
import { describeError, fileError } from '../../platform/errors';
import { isCount, isObject, parseJson, type JsonObject } from '../../platform/json';
import { readText } from '../../platform/text';
import { EVAL_SPLIT, namesValidation } from '../../run/run';
import type { Log, Row } from '../log';
import { columnsOf, hasReward, hasStep, holdsRollouts, plainName } from '../tables/columns';
import { addRows } from '../tables/table';
import { numbersIn, stepOf } from '../tables/values';
import { wholeFile, type Format } from './format';

/** A few lines of title or comment before the document. */
const TITLE = /^(?:[^{[\r\n]*(?:\r\n|\r|\n)){0,4}/;
const MAX_BYTES = 256 * 2 ** 20;
/** What trainer_state.json holds of the run's settings. */
const STATE_SETTINGS = [
  'max_steps',
  'num_train_epochs',
  'train_batch_size',
  'logging_steps',
  'eval_steps',
  'save_steps',
];

function readDocument(path: string): unknown {
  const text = readText(path, MAX_BYTES);
  try {
    return parseJson(text.replace(TITLE, ''));
  } catch (error) {
    throw fileError(
      path,
      `its JSON is damaged or cut short (${describeError(error).slice(0, 200)})`,
    );
  }
}

const byPlainName = (object: unknown): JsonObject =>
  Object.fromEntries(
    Object.entries(isObject(object) ? object : {}).map(([key, value]) => [plainName(key), value]),
  );

function readTrainerState(log: Log): void {
  const state = byPlainName(readDocument(log.path));
  if (!Array.isArray(state.log_history)) return;
  log.recognised = true;
  let summarised = false;
  for (const [i, entry] of state.log_history.entries()) {
    const plain = byPlainName(entry);
    const step = stepOf(plain.step);
    if (step === undefined)
      log.faults.add(`entry ${i + 1} of log_history has no whole step number`);
    else
      log.record(
        step,
        numbersIn(entry as JsonObject).filter(([name]) => plainName(name) !== 'step'),
      );
    summarised ||= 'train_runtime' in plain;
  }
  log.config = Object.fromEntries(
    STATE_SETTINGS.filter((key) => key in state).map((key) => [key, state[key]]),
  );
  if (isCount(state.max_steps) && state.max_steps > 0) log.totalSteps = state.max_steps;
  if (summarised || (log.totalSteps !== undefined && state.global_step === log.totalSteps))
    log.ending = { status: 'finished' };
}

export const trainerState: Format = {
  id: 'trl-state',
  description: "TRL's trainer_state.json",
  mayBe: ({ text }) => /^\s*\{/.test(text.replace(TITLE, '')) && /"log_history"\s*:/i.test(text),
  open: (log) => wholeFile(() => readTrainerState(log)),
};

/** verl's `val/generations` has a row a step, with `input_1`, `output_1`, `score_1` and so on. */
function narrowed(row: Row): Row[] {
  const samples = new Map<string, Row>();
  for (const [key, value] of Object.entries(row)) {
    const match = /^(input|output|score)_(\d+)$/.exec(key);
    if (match)
      samples.set(match[2], {
        step: row.step,
        split: EVAL_SPLIT,
        ...samples.get(match[2]),
        [match[1]]: value,
      });
  }
  return samples.size > 0 ? [...samples.values()] : [row];
}

function readWandbTable(log: Log): void {
  const { columns, data } = byPlainName(readDocument(log.path));
  if (!Array.isArray(columns) || !Array.isArray(data)) return;
  const names = columns.map(String);
  // W&B names the file KEY_STEP_HASH, and puts a key that has a slash in a folder.
  const step = stepOf(/_(\d+)_[\da-f]+\.table\.json/.exec(basename(log.path))?.[1]);
  const found = columnsOf(names);
  const implied = {
    ...(!hasStep(found) && step !== undefined && hasReward(found) && { step }),
    ...(namesValidation(basename(dirname(log.path))) && { split: EVAL_SPLIT }),
  };
  const rows = data.flatMap((cells: unknown, i) => {
    if (Array.isArray(cells) && cells.length === names.length) {
      return narrowed({
        ...implied,
        ...Object.fromEntries(names.map((name, k) => [name, cells[k]])),
      });
    }
    log.faults.add(`row ${i + 1} does not match the columns`);
    return [];
  });
  addRows(log, rows);
  log.format = wandbTable.id;
}

export const wandbTable: Format = {
  id: 'wandb-table',
  description: 'a W&B table',
  mayBe: ({ text }) =>
    /^\s*\{/.test(text) &&
    (/"columns"\s*:\s*\[/i.test(text) || /^\s*\{\s*"data"\s*:\s*\[\s*\[/.test(text)),
  open: (log) => wholeFile(() => readWandbTable(log)),
};

export const jsonList: Format = {
  id: 'json',
  description: 'a JSON list',
  mayBe({ text }) {
    if (!/^\s*\[\s*\{/.test(text)) return false;
    const columns = columnsOf(Array.from(text.matchAll(/"([^"\\]{1,40})"\s*:/g), ([, key]) => key));
    return hasStep(columns) || holdsRollouts(columns);
  },
  open: (log) =>
    wholeFile(() => {
      const list = readDocument(log.path);
      addRows(log, Array.isArray(list) ? list.map((row) => (isObject(row) ? row : {})) : []);
    }),
};
