// How a config's commands are run.
import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { delimiter, dirname, isAbsolute } from 'node:path';
import { programEnvironment } from '../platform/environment';
import type { Launch } from '../store/launch-record';

export interface Surroundings {
  readonly run: string;
  /** The interpreter whose environment `python`, `torchrun` and `ray` are to come from. */
  readonly python: string | undefined;
  /** The folder that holds the recorder's package. */
  readonly pythonPackage: string;
}

const listed = (...entries: (string | false | undefined)[]): string =>
  entries.filter(Boolean).join(delimiter);

export function spawnInShell(
  command: string,
  { cwd, job }: Launch,
  { run, python, pythonPackage }: Surroundings,
  options: SpawnOptions,
): ChildProcess {
  // Windows spells it Path.
  const path = Object.keys(process.env).find((name) => name.toUpperCase() === 'PATH') ?? 'PATH';
  const env = programEnvironment({
    ROLLSCOPE_RUN: run,
    ROLLSCOPE_JOB: job,
    PYTHONUNBUFFERED: process.env.PYTHONUNBUFFERED ?? '1',
    PYTHONPATH: listed(process.env.PYTHONPATH, pythonPackage),
    [path]: listed(
      python !== undefined && isAbsolute(python) && dirname(python),
      process.env[path],
    ),
  });
  return spawn(command, { ...options, shell: true, cwd, env, windowsHide: true });
}
