// OpenRLHF prints `Global step N: {Python dict}`.

import { isObject } from '../../../platform/json';
import { parsePython } from '../../../platform/python-literals';
import { numbersIn, stepOf } from '../../tables/values';
import type { Dialect } from './dialect';

const RECORD = /Global step (\d{1,15}): (?=\{)/i;
const EVALUATION = /Evaluation completed.{0,60}?(?:global_step (\d{1,15}), )?eval_metrics: (?=\{)/;

/** Some versions print an evaluation with no step. */
function parse(text: string): { step: number | undefined; dict: unknown } | undefined {
  const match = RECORD.exec(text) ?? EVALUATION.exec(text);
  return match
    ? { step: stepOf(match[1]), dict: parsePython(text.slice(match.index + match[0].length)) }
    : undefined;
}

export const openRlhf: Dialect = {
  marker: RECORD,
  open: (log) => ({
    line({ text, number }) {
      const record = parse(text);
      if (!record) return false;
      if (isObject(record.dict))
        log.record(record.step ?? log.metrics.times.step.at(-1) ?? 0, numbersIn(record.dict));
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
