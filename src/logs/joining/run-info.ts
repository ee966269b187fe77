// What a run's files, taken together, say about it.

import { dirname } from 'node:path';
import type { Ending } from '../../frameworks/log-readers';
import { hideSecrets } from '../../platform/secrets';
import { MAX_SERIES, type Metrics } from '../../run/metrics';
import type { LogSource, RunInfo } from '../../run/run';
import { nameOf } from '../address';
import { traitsOf } from '../formats';
import type { Log } from '../log';
import { logsOf, type RunFiles } from './run-files';

export interface Joined {
  readonly runFiles: RunFiles;
  /** From `chainsOf`. */
  readonly chains: readonly (readonly Log[])[];
  readonly metrics: Metrics;
  readonly numbered: boolean;
}

function sourcesOf(logs: readonly Log[]): LogSource[] {
  const sources = new Map<string, LogSource>();
  for (const { path, format, metrics } of logs) {
    const key = metrics.records > 0 ? path : `${format} ${dirname(path)}`;
    const files = (sources.get(key)?.files ?? 0) + 1;
    sources.set(key, {
      path: files > 1 ? dirname(path) : path,
      format,
      label: traitsOf(format).label,
      files,
    });
  }
  return [...sources.values()];
}

const knownTimes = (times: readonly number[]): number[] =>
  times.filter(Number.isFinite).sort((a, b) => a - b);

/** An ending counts only from a logger's latest attempt, and only if no other logger has gone past it. */
function endingOf({ chains, metrics }: Joined): Ending | undefined {
  const reach = (log: Log): number =>
    log.numbered ? Infinity : (log.metrics.times.step.at(-1) ?? Infinity);
  const latest = chains.map((chain) => chain[chain.length - 1]);
  return latest.find((log) => log.ending && reach(log) >= (metrics.times.step.at(-1) ?? 0))?.ending;
}

function numberingNotice({ path, metrics: own }: Log, { metrics, numbered }: Joined): string[] {
  if (numbered)
    return [
      `${path}: its records have no step, and no progress bar could be matched to them, so they are numbered from 1.`,
    ];
  if (own.records <= metrics.records) return [];
  return [
    `${path}: it has later records than the curves show. They have no step, so open it alone to see them.`,
  ];
}

function noticesOf(joined: Joined): string[] {
  const { runFiles, metrics } = joined;
  return [
    ...runFiles.flatMap(({ failure, log }) =>
      failure === undefined ? (log?.notices() ?? []) : `${failure}.`,
    ),
    ...logsOf(runFiles).flatMap((log) => (log.numbered ? numberingNotice(log, joined) : [])),
    ...(metrics.overflowed ? [`Series past the limit of ${MAX_SERIES} were left out.`] : []),
  ];
}

/** As it was logged, secrets included. */
export function loggedConfig({ chains }: Joined): Log['config'] {
  const logs = chains.flat().toReversed();
  // A snapshot has only a few of the settings.
  const complete = logs.find((log) => log.config && !traitsOf(log.format).isSnapshot);
  return (complete ?? logs.find((log) => log.config))?.config;
}

export function describeRun(path: string, joined: Joined, growing: boolean): RunInfo {
  const { runFiles, chains, metrics, numbered } = joined;
  // The most precise logger first, and within each logger the latest attempt first.
  const logs = chains.flat().toReversed();
  const main = logs.find((log) => log.metrics.records > 0) ?? logs[0];
  const ending = endingOf(joined);
  const fileTime = knownTimes(runFiles.map((file) => file.lastRecordTime)).at(-1);
  return {
    path,
    format: main.format,
    origin: 'log',
    name: nameOf(path, main.path, logs.find((log) => log.name)?.name),
    status: ending?.status ?? 'unknown',
    stopping: false,
    error: hideSecrets(ending?.error),
    totalSteps: numbered ? undefined : logs.find((log) => log.totalSteps)?.totalSteps,
    config: hideSecrets(loggedConfig(joined)),
    startTime: knownTimes(logs.map((log) => log.metrics.times.value[0])).at(0),
    lastRecordTime: knownTimes(metrics.times.value.slice(-1)).at(0) ?? fileTime,
    growing: growing && !ending,
    attemptStarts: [metrics.times.step.at(0) ?? 0, ...metrics.restarts],
    logPath: logs.find((log) => traitsOf(log.format).isConsole && !log.path.endsWith('.gz'))?.path,
    sources: sourcesOf(logsOf(runFiles)),
    notices: noticesOf(joined),
  };
}
