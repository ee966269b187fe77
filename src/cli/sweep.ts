import { availableParallelism } from 'node:os';
import { dirname, resolve } from 'node:path';
import { writeHeartbeat } from '../runs/folder/heartbeat';
import { CONSOLE_FILE, DEFAULT_RUNS_FOLDER } from '../runs/folder/layout';
import {
  isSweepFolder,
  releaseSweep,
  sweepIsGoing,
  sweepRuns,
  writeSweep,
} from '../runs/folder/sweep';
import { reserveRunFolder } from '../runs/folder/writer';
import { fileError, InputError } from '../runs/io/errors';
import { listFolder } from '../runs/io/files';
import { stringifyJson } from '../runs/io/json';
import { openRun } from '../runs/open';
import { formatCount } from '../shared/format';
import type { Installation } from '../train/installation';
import { describeOutcome } from './outcome';
import { printable, say, write, type OutputOptions } from './output';
import { watchForSignals } from './signals';
import { planSweep, type SweepFlags } from './sweep-plan';
import { workThrough } from './sweep-queue';
import { summariseSweep, sweepTable } from './sweep-summary';

export interface SweepOptions extends SweepFlags, OutputOptions {
  readonly jobs?: number;
  readonly out?: string;
  readonly resume?: boolean;
}

async function newSweep(configPath: string | undefined, options: SweepOptions): Promise<string> {
  const [parent, out] = [
    resolve(DEFAULT_RUNS_FOLDER),
    options.out === undefined ? undefined : resolve(options.out),
  ];
  if (out !== undefined && listFolder(out).some((name) => name !== CONSOLE_FILE)) {
    throw fileError(
      out,
      isSweepFolder(out)
        ? 'this folder already holds a sweep. Choose another, or add --resume'
        : 'a sweep needs an empty folder',
    );
  }
  const { name, runs } = await planSweep(
    configPath,
    options,
    out === undefined ? [parent] : [dirname(out), parent],
  );
  const folder = out ?? reserveRunFolder(parent, name);
  writeSweep(folder, name, configPath === undefined ? undefined : resolve(configPath), runs);
  return folder;
}

function sweepToResume(
  configPath: string | undefined,
  { out, preset, set, steps, backend, vary, seeds }: SweepOptions,
): string {
  if (out === undefined) throw new InputError('--resume needs --out, the folder of the sweep.');
  if ([configPath, preset, set, steps, backend, vary, seeds].some((given) => given !== undefined)) {
    throw new InputError(
      'A sweep resumes with the settings that it was started with. Give only --out and --jobs.',
    );
  }
  if (!isSweepFolder(out)) throw fileError(out, 'there is no sweep here to resume');
  if (sweepIsGoing(out)) throw fileError(out, 'this sweep is still going');
  releaseSweep(out);
  return resolve(out);
}

export async function sweepCommand(
  configPath: string | undefined,
  options: SweepOptions,
  installation: Installation,
): Promise<void> {
  if (options.jobs === 0) throw new InputError('--jobs must be at least 1.');
  const folder = options.resume
    ? sweepToResume(configPath, options)
    : await newSweep(configPath, options);
  const stopRequested = watchForSignals();
  writeHeartbeat(folder, 0);
  const infos = await Promise.all(sweepRuns(folder).map(async (run) => (await openRun(run)).info));
  // The first seed of every variant comes first, so that the picture is whole early.
  const rank = infos.map(
    ({ sweep }, i) =>
      infos.slice(0, i).filter((other) => other.sweep?.variant === sweep?.variant).length,
  );
  const order = [...infos.keys()]
    .sort((a, b) => rank[a] - rank[b])
    .map((i) => infos[i])
    .filter(({ status }) => status !== 'finished');
  const jobs = Math.min(options.jobs ?? availableParallelism(), order.length);
  say(`Training ${formatCount(order.length, 'run')}, ${jobs} at a time, in ${folder}`);

  const failures: string[] = [];
  let ended = 0;
  await workThrough({
    ...{ folder, jobs, installation, stopRequested },
    runs: order.map(({ path }) => path),
    async onEnd(run, failure) {
      const name = order.find(({ path }) => path === run)?.name ?? run;
      if (failure !== undefined) failures.push(`${name}: ${failure}`);
      const opened = failure === undefined ? await openRun(run) : undefined;
      say(
        `[${++ended}/${order.length}] ${name} ${opened ? `${opened.info.status}: ${describeOutcome(opened)}` : `failed: ${failure ?? ''}`}`,
      );
      opened?.info.notices.forEach(say);
    },
  });

  const variants = summariseSweep(await Promise.all(sweepRuns(folder).map((run) => openRun(run))));
  await write(
    options.json
      ? `${stringifyJson({ sweep: folder, variants })}\n`
      : `${sweepTable(variants)}Sweep: ${printable(folder)}\nIn VS Code, click it under Runs to compare the curves.\n`,
  );
  if (failures.length > 0)
    throw new InputError(
      `${formatCount(failures.length, 'run')} failed. The first is ${failures[0]}`,
    );
}
