// Runs that several tests read. Each is trained once for each build, by the first test that asks.
import { execFile } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { AS_ELECTRON, CLI, ROOT } from './files';

const FOLDER = join(ROOT, 'test-results', 'shared-runs');

const inChildProcess = (args) =>
  promisify(execFile)(process.execPath, [...AS_ELECTRON, CLI, ...args]);

/** The run that these arguments make. Copy it before changing it. */
export async function sharedRun(args, runCommand = inChildProcess) {
  const key = createHash('sha256').update(readFileSync(CLI)).update(args.join('\n')).digest('hex');
  const run = join(FOLDER, key.slice(0, 16));
  if (existsSync(run)) return run;
  const unfinished = `${run}.${randomUUID()}`;
  mkdirSync(FOLDER, { recursive: true });
  await runCommand([...args, '--out', unfinished]);
  try {
    renameSync(unfinished, run);
  } catch (error) {
    // Another worker may have trained the same run meanwhile.
    if (!existsSync(run)) throw error;
    rmSync(unfinished, { recursive: true });
  }
  return run;
}

/** The example whose reward pays for the word "wait", trained until the policy has found that out. */
export const hackedRun = () =>
  sharedRun([
    'train',
    join(ROOT, 'examples', 'faults', 'hackable-reward.rollscope.jsonc'),
    '--steps',
    '20',
  ]);
