import { join } from 'node:path';
import { listFolder } from '../io/files';
import { CHECKPOINTS_FOLDER, paddedStep } from './layout';

export const checkpointFolder = (run: string, step: number): string =>
  join(run, CHECKPOINTS_FOLDER, `step-${paddedStep(step)}`);

export function lastCheckpointStep(run: string): number | undefined {
  return listFolder(join(run, CHECKPOINTS_FOLDER))
    .filter((name) => /^step-\d+$/.test(name))
    .map((name) => Number(name.slice('step-'.length)))
    .sort((a, b) => a - b)
    .at(-1);
}
