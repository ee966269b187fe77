import { describeError, InputError } from '../platform/errors';
import type { MicroBatch, Rollout, Step } from '../run/step';
import { StepFile } from './step-file';
import type { Vocabulary } from './vocabulary';

/** Joins the files that the writers of one step left. A damaged file costs only its own rollouts. */
export function readStepFiles(
  step: number,
  split: string,
  paths: readonly string[],
  vocabulary: Vocabulary,
): Step {
  const files: StepFile[] = [];
  const notices: string[] = [];
  for (const path of paths) {
    try {
      files.push(new StepFile(path));
    } catch (error) {
      notices.push(describeError(error));
    }
  }
  if (files.length === 0) throw new InputError(notices[0]);
  const { writers, limits, preferenceLoss, sampledFrom } = files[0].header;
  const isPartial = files.length < writers;
  if (isPartial)
    notices.push(`Step ${step} is partial: it has ${files.length} of ${writers} files.`);
  if (sampledFrom !== undefined) {
    const total = (of: (file: StepFile) => number): number =>
      files.reduce((sum, file) => sum + of(file), 0);
    const kept = total((f) => f.rollouts.length);
    const all = total((f) => f.header.sampledFrom ?? 0);
    notices.push(
      `Step ${step} was recorded as a sample of whole groups: ${kept} of ${all} rollouts.`,
    );
  }
  if (vocabulary.notice && files.some((file) => file.rollouts.at(0)?.length !== undefined))
    notices.push(vocabulary.notice);

  const rollouts: Rollout[] = [];
  const microBatches: MicroBatch[] = [];
  const places: { file: StepFile; row: number; firstBatch: number }[] = [];
  for (const file of files) {
    for (const rollout of file.rollouts) {
      places.push({ file, row: rollout.index, firstBatch: microBatches.length });
      const uses = {
        useCount: file.useCount(rollout.index),
        sampling_weight: file.samplingWeight(rollout.index),
      };
      // V8 is slow to add fields after a spread.
      rollouts.push(Object.assign({}, rollout, uses, { index: rollouts.length }));
    }
    for (const batch of file.microBatches) microBatches.push(batch);
  }

  return {
    step,
    split,
    limits,
    preferenceLoss,
    incomplete: isPartial ? 'partial' : sampledFrom === undefined ? undefined : 'sampled',
    rollouts,
    microBatches,
    signalNames: [...new Set(files.flatMap((file) => file.signalNames))],
    notices,
    text: (index) => places[index].file.text(places[index].row),
    tokens: (index, only) => places[index].file.tokens(places[index].row, only),
    spell: (ids) => vocabulary.spell(ids),
    uses(index) {
      const { file, row, firstBatch } = places[index];
      return file
        .uses(row)
        .map((use) => ({ ...use, rollout: index, micro_batch: firstBatch + use.micro_batch }));
    },
  };
}
