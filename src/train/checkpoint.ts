import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { checkpointFolder } from '../runs/folder/checkpoints';
import { CHECKPOINTS_FOLDER } from '../runs/folder/layout';
import { createFolderAtomically, writeAtomically, writeJson } from '../runs/io/atomic';
import { atPath, describeError, errorCode, fileError, InputError } from '../runs/io/errors';
import { isCount, readJsonObject, type JsonObject } from '../runs/io/json';
import { readModel, writeModel, type Model } from './model/model';
import { Parameters } from './model/parameters';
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

/** A Hugging Face model folder, with the optimiser's state beside the weights. */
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

export function loadCheckpoint(run: string, step: number): TrainingState & { saved: Saved } {
  const folder = checkpointFolder(run, step);
  try {
    const model = readModel(folder);
    const { adam_updates: updates, ...fields } = readJsonObject(join(folder, STATE_FILE));
    if (!isCount(updates)) throw fileError(join(folder, STATE_FILE), '"adam_updates" is missing');
    const moments = (file: string): Parameters =>
      Parameters.read(join(folder, file), model.parameters.shapes);
    return {
      saved: { folder, fields },
      model,
      adam: { updates, first: moments(MOMENT_FILES.first), second: moments(MOMENT_FILES.second) },
    };
  } catch (error) {
    throw new InputError(
      `${describeError(error)}. Move this checkpoint away to resume from the one before it.`,
    );
  }
}
