// OpenRLHF prints `Global step N: {Python dict}`.

import { isObject } from '../../io/json';
import { parsePython } from '../../io/python';
import { numbersIn } from '../../tables/values';
import type { Dialect } from './dialect';

const RECORD = /Global step (\d{1,15}): (?=\{)/i;
const EVALUATION = /Evaluation completed.{0,60}?global_step (\d{1,15}), eval_metrics: (?=\{)/;

function parse(text: string): { step: number; dict: unknown } | undefined {
  const match = RECORD.exec(text) ?? EVALUATION.exec(text);
  return match
    ? { step: Number(match[1]), dict: parsePython(text.slice(match.index + match[0].length)) }
    : undefined;
}

export const openRlhf: Dialect = {
  marker: RECORD,
  open: (log) => ({
    line({ text, number }) {
      const record = parse(text);
      if (!record) return false;
      if (isObject(record.dict)) log.record(record.step, numbersIn(record.dict));
      else log.faults.add(`line ${number} is not a whole record`);
      log.format = 'openrlhf-console';
      return true;
    },
    judge({ text }) {
      const record = parse(text);
      return record && (record.dict ? 'whole' : 'torn');
    },
  }),
};
