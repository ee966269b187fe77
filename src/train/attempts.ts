// Whether a run may start in a folder, and from where.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { resolveConfig } from '../config/resolve';
import type { RunConfig } from '../config/schema';
import { attemptNumbers } from '../runs/folder/attempt';
import { lastCheckpointStep } from '../runs/folder/checkpoints';
import { RUN_FILE, SYNTHETIC_FILE, VOCAB_FILE } from '../runs/folder/layout';
import { fileError } from '../runs/io/errors';
import { openRun } from '../runs/open';

/** A checkpoint fits only the run that keeps these. */
const FIXED: Readonly<Record<string, (config: RunConfig) => unknown>> = {
  preset: ({ preset }) => preset,
  model: ({ model }) => model,
  'lora.rank': ({ lora }) => lora.rank,
  'lora.alpha': ({ lora }) => lora.alpha,
  'lora.target_modules': ({ lora }) => lora.target_modules?.join(),
  'data.task': ({ data }) => data.task,
  'whether algorithm.adv_estimator is gae': ({ algorithm }) => algorithm.adv_estimator === 'gae',
};

/** The next attempt's number, and the checkpoint that it goes on from. Throws if it may not start. */
export async function planAttempt(
  folder: string,
  resume: boolean,
  config: RunConfig,
): Promise<{
  number: number;
  checkpoint?: number;
  finished: boolean;
  earlier: RunConfig | undefined;
}> {
  // Listed first: if another trainer starts after this, both want one number, and one fails.
  const number = (attemptNumbers(folder).at(-1) ?? 0) + 1;
  const isRun = existsSync(join(folder, RUN_FILE));
  const checkpoint = lastCheckpointStep(folder);
  if (!resume && (isRun || number > 1 || checkpoint !== undefined)) {
    throw fileError(folder, 'this folder already holds a run. Choose another, or add --resume');
  }
  const inTheWay = [VOCAB_FILE, SYNTHETIC_FILE].find((name) => existsSync(join(folder, name)));
  if (!isRun && number === 1 && inTheWay !== undefined) {
    throw fileError(folder, `a run would replace the ${inTheWay} here. Choose an empty folder`);
  }
  const info = isRun ? (await openRun(folder)).info : undefined;
  if (info?.status === 'running') throw fileError(folder, 'this run is still going');
  const earlier = info?.config && resolveConfig(info.config).config;
  for (const [what, valueOf] of Object.entries(FIXED)) {
    if (earlier && valueOf(earlier) !== valueOf(config)) {
      throw fileError(
        folder,
        `a resume cannot change ${what}, which was ${JSON.stringify(valueOf(earlier))}. Start a new run, with this folder as its model`,
      );
    }
  }
  return { number, checkpoint, earlier, finished: info?.status === 'finished' };
}
