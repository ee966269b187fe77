import { parseQuery, QueryError } from '../analysis/rollouts/query';
import { openRun } from '../logs/open';
import { InputError } from '../platform/errors';
import { stringifyJson } from '../platform/json';
import { rolloutDocuments, type RolloutDocument } from '../service/documents';
import { formatCount, formatNumber, formatSigned } from '../shared/format';
import { printable, printError, table, write, type OutputOptions } from './output';
import { splitToRead, stepsToRead } from './steps';

interface RolloutsOptions extends OutputOptions {
  readonly step?: number;
  readonly split?: string;
  readonly where?: string;
  readonly tokens?: boolean;
}

function tokenTable(tokens: NonNullable<RolloutDocument['tokens']>): string {
  const { text, passes, reward, implicit_reward, value, advantage, old_log_prob } = tokens;
  const columns = Object.entries({
    reward,
    'implicit reward': implicit_reward,
    value,
    advantage,
    'old log-prob': old_log_prob,
  }).filter(([, values]) => values);
  const cell = (values: number[] | undefined, t: number): string =>
    values ? formatNumber(values[t]) : '';
  const head = [
    'token',
    ...columns.map(([name]) => name),
    ...passes.map((_, i) => `pass ${i + 1}`),
  ];
  const rows = text.map((token, t) => [
    `"${printable(token)}"`,
    ...columns.map(([, values]) => cell(values, t)),
    ...passes.map(
      ({ log_prob, clip }) =>
        (clip[t] === 'none' ? '' : `clipped ${clip[t]}, `) + cell(log_prob, t),
    ),
  ]);
  return table([head, ...rows]).replace(/^(?=.)/gm, '      ');
}

function describe(rollout: RolloutDocument, previous: RolloutDocument | undefined): string {
  const { step, group, prompt = '', reward, advantage, length, unused_reason, correct } = rollout;
  const startsGroup = previous?.step !== step || previous.group !== group;
  const truth =
    rollout.ground_truth === undefined
      ? ''
      : `  ground truth ${stringifyJson(rollout.ground_truth)}`;
  const facts = [
    rollout.side,
    correct !== undefined && (correct ? '✓' : '✗'),
    reward !== undefined && `reward ${formatSigned(reward)}`,
    advantage !== undefined && `advantage ${formatSigned(advantage)}`,
    length !== undefined && formatCount(length, 'token'),
    rollout.characters !== undefined && formatCount(rollout.characters, 'character'),
    rollout.overlong && 'overlong',
    rollout.truncated && 'truncated',
    rollout.sampling_weight !== undefined && `weight ${formatNumber(rollout.sampling_weight)}`,
    rollout.replayed_from !== undefined && `replayed from step ${rollout.replayed_from}`,
    unused_reason && `unused (${unused_reason})`,
  ];
  return [
    startsGroup ? `${printable(`step ${step}, group ${group}: ${prompt}${truth}`)}\n` : '',
    `  ${facts.filter(Boolean).join('  ')}\n`,
    `    ${printable(rollout.response ?? '')}\n`,
    rollout.tokens ? tokenTable(rollout.tokens) : '',
  ].join('');
}

export async function rolloutsCommand(path: string, options: RolloutsOptions): Promise<void> {
  const filter = parseQuery(options.where ?? '');
  const run = await openRun(path);
  const notices = new Set(run.info.notices);
  const opening = '{"rollouts":[';
  let previous: RolloutDocument | undefined;

  const split = splitToRead(run, path, options.split);
  for (const number of stepsToRead(run, path, split, options.step)) {
    try {
      const step = await run.readStep(number, split);
      if (!step) continue;
      for (const notice of step.notices) notices.add(notice);
      for (const rollout of rolloutDocuments(step, filter, options.tokens ?? false)) {
        const text = options.json
          ? (previous ? ',' : opening) + stringifyJson(rollout)
          : describe(rollout, previous);
        if (!(await write(text))) return;
        previous = rollout;
      }
    } catch (error) {
      // A damaged step costs that step, unless it is all that was asked for.
      if (
        !(error instanceof InputError) ||
        error instanceof QueryError ||
        (options.step !== undefined && !previous)
      )
        throw error;
      notices.add(`${error.message}. The rest of step ${number} was skipped.`);
    }
  }

  notices.forEach(printError);
  if (options.json)
    await write(`${previous ? '' : opening}],"notices":${stringifyJson([...notices])}}\n`);
  else if (!previous) await write('No rollouts.\n');
}
