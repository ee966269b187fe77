// Whether a run may start in a folder, and from where.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { mapPaths } from '../config/paths';
import { resolveConfig } from '../config/resolve';
import { fixedKeysChanged } from '../config/resuming';
import type { RunConfig } from '../config/schema';
import { openRun, withSettledStatus } from '../logs/open';
import { fileError } from '../platform/errors';
import { settingAt } from '../platform/settings';
import type { Run } from '../run/run';
import { attemptNumbers, endOfAttempt } from '../store/attempt';
import { checkpointSteps } from '../store/checkpoints';
import { attemptFolder, RUN_FILE, SYNTHETIC_FILE, VOCAB_FILE } from '../store/layout';
import { relocated } from '../store/moved';

export interface AttemptPlan {
  readonly number: number;
  /** The settings of the attempt before. */
  readonly earlier: RunConfig | undefined;
  /** The last step of a run that has finished. */
  readonly finishedAt: number | undefined;
  /** Whether the run has ever saved a checkpoint, even if it has none now. */
  readonly hasSaved: boolean;
}

function hasSaved({ info, metrics }: Run, earlier: RunConfig | undefined): boolean {
  const endings = attemptNumbers(info.path).map((n) => endOfAttempt(attemptFolder(info.path, n)));
  return (
    endings.some((end) => end?.status === 'finished' || end?.status === 'stopped') ||
    info.attemptStarts.some((step) => step > 0) ||
    (metrics.times.step.at(-1) ?? 0) > (earlier?.trainer.save_freq ?? Infinity)
  );
}

/** Throws if the attempt may not start. */
export async function planAttempt(
  folder: string,
  resume: boolean,
  config: RunConfig,
): Promise<AttemptPlan> {
  // Listed first: if another trainer starts after this, both want one number, and one fails.
  const number = (attemptNumbers(folder).at(-1) ?? 0) + 1;
  const isRun = existsSync(join(folder, RUN_FILE));
  if (!resume && (isRun || number > 1 || checkpointSteps(folder).length > 0)) {
    throw fileError(folder, 'this folder already holds a run. Choose another, or add --resume');
  }
  const inTheWay = [VOCAB_FILE, SYNTHETIC_FILE].find((name) => existsSync(join(folder, name)));
  if (!isRun && number === 1 && inTheWay !== undefined) {
    throw fileError(folder, `a run would replace the ${inTheWay} here. Choose an empty folder`);
  }
  if (!isRun) return { number, earlier: undefined, finishedAt: undefined, hasSaved: false };

  const run = await withSettledStatus(await openRun(folder));
  if (run.info.status === 'running') throw fileError(folder, 'this run is still going');
  const { configs, move } = run.stored;
  const earlier =
    configs.length > 0
      ? resolveConfig(mapPaths(configs[0], (path) => relocated(path, move))).config
      : undefined;
  const fixed = earlier && fixedKeysChanged(earlier, config).at(0);
  if (earlier && fixed !== undefined) {
    throw fileError(
      folder,
      `a resume cannot change ${fixed}, which was ${JSON.stringify(settingAt(earlier, fixed))}. Start a new run, with this folder as its model`,
    );
  }
  const finishedAt = run.info.status === 'finished' ? run.metrics.times.step.at(-1) : undefined;
  return { number, earlier, finishedAt, hasSaved: hasSaved(run, earlier) };
}

/** The step to go on from, or undefined if there is nothing to train. Throws if going on would hide steps for good. */
export function firstStepFor(
  folder: string,
  { finishedAt, hasSaved: saved }: AttemptPlan,
  restored: { step: number; damaged: readonly unknown[] } | undefined,
  totalSteps: number,
): number | undefined {
  const trained = finishedAt ?? restored?.step ?? 0;
  if (trained > totalSteps) {
    throw fileError(
      folder,
      `this run has already trained for ${trained} steps, which is more than ${totalSteps}`,
    );
  }
  if (finishedAt === totalSteps && !restored?.damaged.length) return undefined;
  if (!restored && saved) {
    throw fileError(
      folder,
      'its checkpoints are gone, so it cannot be resumed. Put them back, or start a new run',
    );
  }
  return restored ? restored.step + 1 : 0;
}
