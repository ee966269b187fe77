import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { checkpointFolder } from '../runs/folder/checkpoints';
import { CHECKPOINTS_FOLDER } from '../runs/folder/layout';
import { createFolderAtomically, writeAtomically, writeJson } from '../runs/io/atomic';
import { atPath, describeError, errorCode, fileError, InputError } from '../runs/io/errors';
import { isCount, readJsonObject, type JsonObject } from '../runs/io/json';
import type { Model } from './model/model';
import { restoreModel, writeModel } from './model/model-folder';
import { WeightFiles } from './model/weight-files';
import type { AdamState } from './optimiser';

/** What every method carries from step to step. Its random streams follow from seed and step. */
export interface TrainingState {
  readonly model: Model;
  readonly adam: AdamState;
}

/** What a method saved of its own: files in the folder, and fields in training_state.json. */
export interface Saved {
  readonly folder: string;
  readonly fields: JsonObject;
}

const STATE_FILE = 'training_state.json';
const MOMENT_FILES = { first: 'adam_first.safetensors', second: 'adam_second.safetensors' };

/** A Hugging Face model folder or a PEFT adapter's, with the optimiser's state beside the weights. */
export function saveCheckpoint(
  run: string,
  step: number,
  { model, adam }: TrainingState,
  saveOwn?: (folder: string) => JsonObject,
): void {
  atPath(run, () => {
    try {
      mkdirSync(join(run, CHECKPOINTS_FOLDER));
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
    }
  });
  createFolderAtomically(checkpointFolder(run, step), (folder) => {
    writeModel(folder, model);
    writeAtomically(join(folder, MOMENT_FILES.first), adam.first.encode());
    writeAtomically(join(folder, MOMENT_FILES.second), adam.second.encode());
    writeJson(join(folder, STATE_FILE), { step, adam_updates: adam.updates, ...saveOwn?.(folder) });
  });
}

/** Into a state that is new. */
export function loadCheckpoint(run: string, step: number, { model, adam }: TrainingState): Saved {
  const folder = checkpointFolder(run, step);
  try {
    restoreModel(folder, model);
    const { adam_updates: updates, ...fields } = readJsonObject(join(folder, STATE_FILE));
    if (!isCount(updates)) throw fileError(join(folder, STATE_FILE), '"adam_updates" is missing');
    adam.updates = updates;
    for (const moment of ['first', 'second'] as const)
      adam[moment].read(new WeightFiles([join(folder, MOMENT_FILES[moment])]));
    return { folder, fields };
  } catch (error) {
    throw new InputError(
      `${describeError(error)}. Move this checkpoint away to resume from the one before it.`,
    );
  }
}
