import { dirname, resolve } from 'node:path';
import type { Resumption } from '../config/resuming';
import { missingSecrets, withoutSecrets } from '../config/reward-secrets';
import { openRun } from '../logs/open';
import { fileError, InputError } from '../platform/errors';
import { listFolder } from '../platform/files';
import type { Installation } from '../platform/installation';
import { stringifyJson } from '../platform/json';
import { machineShare } from '../platform/machine';
import { mergeSettings } from '../platform/settings';
import { formatCount } from '../shared/format';
import { isAliveAfterWatching, writeHeartbeat } from '../store/heartbeat';
import { CONSOLE_FILE, DEFAULT_RUNS_FOLDER } from '../store/layout';
import { reserveRunFolder } from '../store/runs-folder';
import { isSweepFolder, releaseSweep, sweepRuns, writeSweep } from '../store/sweep';
import { isLarge } from '../train/model/memory';
import { openModel } from '../train/model/model-folder';
import { describeOutcome } from './outcome';
import { printable, say, write, type OutputOptions } from './output';
import { checkedResumption, checkResumeFlags, type ResumeFlags } from './resuming';
import { stopOnSignal } from './signals';
import { planSweep, type SweepFlags } from './sweep-plan';
import { workThrough } from './sweep-queue';
import { summariseSweep, sweepTable } from './sweep-summary';
import { flagLayers } from './train-config';

export interface SweepOptions extends SweepFlags, ResumeFlags, OutputOptions {
  readonly jobs?: number;
  readonly out?: string;
}

type Resumptions = Map<string, Resumption>;

async function newSweep(
  configPath: string | undefined,
  options: SweepOptions,
): Promise<{ folder: string; runs: Resumptions }> {
  const parent = resolve(DEFAULT_RUNS_FOLDER);
  const out = options.out === undefined ? undefined : resolve(options.out);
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
  const stored = runs.map((run) => ({ ...run, config: withoutSecrets(run.config) }));
  const paths = writeSweep(folder, name, configPath && resolve(configPath), stored);
  return {
    folder,
    runs: new Map(
      runs.map(({ config, fileSettings }, i) => [paths[i], { settings: config, fileSettings }]),
    ),
  };
}

async function resumedSweep(
  configPath: string | undefined,
  options: SweepOptions,
): Promise<{ folder: string; runs: Resumptions }> {
  const { out, preset, set, steps, backend, vary, seeds } = options;
  if (out === undefined) throw new InputError('--resume needs --out, the folder of the sweep.');
  const secrets = flagLayers({ set });
  const onlySecrets = secrets.every(
    ({ settings }) => missingSecrets(withoutSecrets(settings)).length > 0,
  );
  if (
    !onlySecrets ||
    [configPath, preset, steps, backend, vary, seeds].some((given) => given !== undefined)
  ) {
    throw new InputError(
      'A sweep resumes with the settings that it was started with. To change them, edit its config and add --with-changes.',
    );
  }
  const folder = resolve(out);
  if (!isSweepFolder(folder)) throw fileError(out, 'there is no sweep here to resume');
  if (await isAliveAfterWatching(folder)) throw fileError(out, 'this sweep is still running');

  const runs: Resumptions = new Map();
  const remarks = new Set<string>();
  for (const path of sweepRuns(folder)) {
    const run = await openRun(path);
    if (run.info.status === 'finished') continue;
    const resumption = checkedResumption(run, secrets, options);
    for (const remark of resumption.remarks) remarks.add(remark);
    runs.set(path, {
      settings: mergeSettings(resumption.settings, ...secrets.map(({ settings }) => settings)),
      fileSettings: resumption.fileSettings,
    });
  }
  for (const remark of remarks) say(remark);
  releaseSweep(folder);
  return { folder, runs };
}

/** A large model uses every core and may need all the memory, so its runs take turns. */
function defaultJobs(runs: Resumptions): number {
  const models = new Set([...runs.values()].map(({ settings }) => settings.model));
  const needsTheMachine = (model: unknown): boolean => {
    try {
      return typeof model === 'string' && isLarge(openModel(model).architecture);
    } catch {
      // Its trainer will download it, or say what is wrong with it.
      return true;
    }
  };
  return [...models].some(needsTheMachine) ? 1 : machineShare().cores;
}

export async function sweepCommand(
  configPath: string | undefined,
  options: SweepOptions,
  installation: Installation,
): Promise<void> {
  if (options.jobs === 0) throw new InputError('--jobs must be at least 1.');
  checkResumeFlags(options);
  const { folder, runs } = await (options.resume ? resumedSweep : newSweep)(configPath, options);
  const stopping = stopOnSignal();
  writeHeartbeat(folder, 0);
  const infos = await Promise.all(sweepRuns(folder).map(async (run) => (await openRun(run)).info));
  // The first seed of every variant comes first, so that the picture is whole early.
  const rank = infos.map(
    ({ sweep }, i) =>
      infos.slice(0, i).filter((other) => other.sweep?.variant === sweep?.variant).length,
  );
  const order = [...infos.keys()]
    .sort((a, b) => rank[a] - rank[b])
    .flatMap((i) => {
      const resumption = runs.get(infos[i].path);
      return resumption ? { path: infos[i].path, name: infos[i].name, resumption } : [];
    });
  const jobs = Math.min(options.jobs ?? defaultJobs(runs), order.length);
  say(`Training ${formatCount(order.length, 'run')}, ${jobs} at a time, in ${folder}`);

  const failures: string[] = [];
  let ended = 0;
  await workThrough({
    folder,
    jobs,
    installation,
    stopRequested: () => stopping.aborted,
    runs: new Map(order.map(({ path, resumption }) => [path, resumption])),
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
