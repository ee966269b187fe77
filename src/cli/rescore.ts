import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { PromptIndex } from '../analysis/rescore/inputs';
import { rescore, type Rescoring } from '../analysis/rescore/rescore';
import { rewardUseIn } from '../config/reward-use';
import { trainerOf } from '../frameworks';
import { dataFiles, readDataset } from '../logs/datasets';
import { openRun } from '../logs/open';
import { fileError } from '../platform/errors';
import type { Installation } from '../platform/installation';
import { asString, stringifyJson } from '../platform/json';
import { hideSecrets } from '../platform/secrets';
import { describeRescoring } from '../present/rescoring';
import { RewardHosts } from '../rewards/reward-functions';
import type { Run } from '../run/run';
import { formatCount, formatSigned } from '../shared/format';
import { relocated } from '../store/moved';
import { printable, say, write, type OutputOptions } from './output';
import { splitToRead, stepsToRead } from './steps';

export interface RescoreOptions extends OutputOptions {
  readonly reward: string;
  readonly step?: number;
  readonly split?: string;
  readonly data?: readonly string[];
  readonly timeout: number;
}

const ROWS_PRINTED = 20;

/** The files that are named, or else those that the run's config names and that are on this machine. */
async function datasetFor(
  run: Run,
  named: readonly string[] | undefined,
): Promise<PromptIndex | undefined> {
  const { setting } = trainerOf(run);
  const configured = [setting('train_files')?.value, setting('val_files')?.value]
    .flat()
    .flatMap((path) => asString(path) ?? [])
    .map((path) => relocated(path, run.stored.move));
  const paths = named ?? configured.filter((path) => existsSync(path));
  if (paths.length === 0) return undefined;
  const rows = await readDataset(dataFiles(paths));
  const keys = [
    asString(setting('prompt_key')?.value) ?? 'prompt',
    'prompt',
    'question',
    'problem',
  ];
  const key = keys.find((name) => name in rows[0].fields);
  if (key === undefined)
    throw fileError(rows[0].place, 'the row has no prompt, question or problem to join by');
  return new PromptIndex(rows, key);
}

function describe(result: Rescoring): string {
  const shown = (value: number | null | undefined): string =>
    typeof value === 'number' ? formatSigned(value) : 'none';
  const rows = (result.reproduced ? [] : result.rows.slice(0, ROWS_PRINTED)).flatMap((row) => [
    `step ${row.step}, group ${row.group}: score ${shown(row.logged)} → ${shown(row.score)}, advantage ${shown(row.logged_advantage)} → ${shown(row.advantage)}`,
    `    ${row.input.solution_str.slice(0, 200)}`,
  ]);
  const head = `${result.function} on ${formatCount(result.rollouts, 'rollout')} of ${formatCount(result.steps.length, 'step')}.`;
  return [head, ...describeRescoring(result), ...rows]
    .map((line) => `${printable(line)}\n`)
    .join('');
}

export async function rescoreCommand(
  path: string,
  options: RescoreOptions,
  installation: Installation,
): Promise<void> {
  const [, file, name = null] = /^(.+?)(?::([\w$]+))?$/s.exec(options.reward) ?? ['', ''];
  if (!existsSync(file)) throw fileError(file, 'no such file or folder');
  const run = await openRun(path);
  const split = splitToRead(run, path, options.split);
  const steps = stepsToRead(run, path, split, options.step);
  const dataset = await datasetFor(run, options.data);
  const use = rewardUseIn(run, resolve(file), name);
  const lacking = (use?.lacking ?? []).map(
    (key) =>
      `The function was not given ${key}. That value is a secret, so the run does not store it, and no config file has it.`,
  );
  lacking.forEach(say);
  const hosts = new RewardHosts({
    scripts: installation.rewardHosts,
    timeout: options.timeout,
    print: say,
  });
  try {
    const reward = await hosts.load({
      path: resolve(file),
      name,
      reward_kwargs: use?.kwargs ?? {},
    });
    const result = await rescore(run, { reward, weight: use?.weight, split, steps, dataset });
    const document: Rescoring = {
      ...result,
      reward_kwargs: hideSecrets(use?.kwargs),
      notices: [...lacking, ...result.notices],
    };
    await write(options.json ? `${stringifyJson(document)}\n` : describe(result));
  } finally {
    hosts.close();
  }
}
