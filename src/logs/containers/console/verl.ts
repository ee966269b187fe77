// verl prints `step:1 - key:value - key:value`, and before that its config as a Python dict.

import { asString, isCount, isObject } from '../../../platform/json';
import { leadingNumber } from '../../../platform/python-literals';
import type { Log } from '../../log';
import { unglued, type ConsoleLine, type Dialect, type DialectReader } from './dialect';
import { ConfigCollector } from './verl-config';

const RECORD = /(?<![a-z_/])step:(\d{1,15}) - (?=[^:]{1,200}:\S)/gi;
/** The rest of a record that Ray broke in two. */
const REST_OF_RECORD = /^\S* ?- [^\s:/]{1,200}\/[^\s:]{1,200}:\S/;

function parseRecords(
  text: string,
): { step: number; values: [string, number][]; damaged: boolean }[] {
  const starts = [...text.matchAll(RECORD)];
  return starts.map((start, i) => {
    const body = text.slice(start.index + start[0].length, starts.at(i + 1)?.index);
    const values: [string, number][] = [];
    let damaged = false;
    const pairs = unglued(body).trim().split(' - ');
    for (const [k, pair] of pairs.entries()) {
      const colon = /:(?=[^:]*$|\w+\(|-?\d)/.exec(pair)?.index ?? -1;
      const number = leadingNumber(pair.slice(colon + 1));
      // After `0.5` in `0.52026-01-01 …`, there is no telling where the value ended.
      const clean =
        number && (number.rest === '' || (k === pairs.length - 1 && /^[\s[(]/.test(number.rest)));
      if (colon > 0 && clean) values.push([pair.slice(0, colon), number.value]);
      else if (colon <= 0 || (number && /^[-+.\d]/.test(pair.slice(colon + 1)))) damaged = true;
    }
    return { step: Number(start[1]), values, damaged };
  });
}

function open(log: Log): DialectReader {
  const collector = new ConfigCollector();
  const lastNames = new Set<string | undefined>();
  let previous: ConsoleLine | undefined;
  const claim = (): void => void Object.assign(log, { format: 'verl-console', recognised: true });

  return {
    line(line) {
      const config = collector.add(line);
      if (config) {
        const trainer = isObject(config.trainer) ? config.trainer : {};
        Object.assign(log, { config, name: asString(trainer.experiment_name), ending: undefined });
        if (isCount(trainer.total_training_steps)) log.totalSteps = trainer.total_training_steps;
        log.remarks.delete('config');
        claim();
      }
      const total =
        /Total training steps: (\d{1,15})|Training Progress: .{0,40}\| *\d+\/(\d{1,15}) /.exec(
          line.text,
        );
      if (total) log.totalSteps = Number(total.at(1) ?? total[2]);
      if (/^\(?["']?Final validation metrics/.test(line.text)) log.ending = { status: 'finished' };

      const start = previous?.source === line.source ? previous.text : undefined;
      const rejoined =
        start !== undefined &&
        line.source !== '' &&
        REST_OF_RECORD.test(line.text) &&
        parseRecords(line.text).length === 0;
      const text = rejoined ? start + line.text : line.text;
      if (start !== undefined) previous = undefined;

      const records = parseRecords(text)
        .filter(({ values }) => values.length > 0)
        .slice(rejoined ? -1 : 0);
      // Its names have a slash, which the `step:1 - a:2` of a prompt or another program lacks.
      if (!records.some(({ values }) => values.some(([name]) => name.includes('/')))) return false;
      if (collector.abandon())
        log.remarks.set('config', 'the config that it printed is damaged, and is left out.');
      previous = { ...line, text };
      if (rejoined) log.metrics.records--;
      for (const { step, values, damaged } of records) {
        log.record(step, values);
        lastNames.add(values.at(-1)?.[0]);
        if (damaged) log.faults.add(`a value on line ${line.number} is damaged`);
        if (step < (log.totalSteps ?? 0)) log.ending = undefined;
        else if (step === log.totalSteps) log.ending = { status: 'finished' };
      }
      claim();
      return true;
    },

    judge({ text }) {
      const record = parseRecords(text).at(-1);
      if (!record) return /(?<![a-z_/])step:\d/i.test(text) ? 'torn' : undefined;
      // A whole record ends on the name that earlier ones ended on. Its last digits may still be missing.
      const firstOfItsKind = !record.values.some(([name]) => log.metrics.series.has(name));
      if (record.damaged || !(firstOfItsKind || lastNames.has(record.values.at(-1)?.[0])))
        return 'torn';
      return 'open-ended';
    },
  };
}

export const verl: Dialect = {
  marker: /step:\d+ - [^\s:/]{1,200}\/[^\s:]{1,200}:|\{'actor_rollout_ref': \{/i,
  open,
};
