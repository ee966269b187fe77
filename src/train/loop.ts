// The training loop: DAPO (Yu et al., 2025, arXiv:2503.14476) as verl runs it, with these departures:
//
// - When dynamic sampling runs out of rounds, the step trains on the groups that it has.
// - Reward and length curves cover all that was sampled, not only what the filter kept.
// - Old log-probs come from the sampling pass: one engine samples and trains, so they are the same.
// - Each epoch deals the groups into updates afresh.

import { setImmediate as yieldToSignals } from 'node:timers/promises';
import type { RunConfig } from '../config/schema';
import { randomStream } from '../rl/random';
import type { AttemptWriter } from '../runs/folder/writer';
import { TRAIN_SPLIT } from '../runs/run';
import { saveCheckpoint, type TrainingState } from './checkpoint';
import { collectRollouts } from './collect';
import { generateGroups, lengthLimits, toRecord } from './rollouts';
import { heldOutMetrics, rolloutMetrics, updateMetrics, type StepMetrics } from './step-metrics';
import { TASKS } from './tasks';
import { drawProblems } from './tasks/task';
import { updatePolicy } from './update';

export interface Training {
  readonly folder: string;
  readonly config: RunConfig;
  readonly state: TrainingState;
  readonly writer: AttemptWriter;
  readonly stopRequested: () => boolean;
  readonly onStep: (step: number, metrics: StepMetrics) => void;
}

const secondsSince = (start: number): number => (performance.now() - start) / 1000;

function trainStep({ config, state, writer }: Training, step: number): StepMetrics {
  const samplingStart = performance.now();
  const collection = collectRollouts(state.model, config, step, (text) => {
    writer.log(text);
  });
  const samplingTime = secondsSince(samplingStart);

  const updateStart = performance.now();
  const { updates, microBatches, uses } = updatePolicy(state, config, step, collection.rollouts);
  const updateTime = secondsSince(updateStart);

  const rollouts = collection.rollouts.map(toRecord);
  writer.writeStep({
    step,
    split: TRAIN_SPLIT,
    limits: lengthLimits(config),
    rollouts,
    microBatches,
    uses,
  });
  return {
    ...rolloutMetrics(collection, config),
    ...updateMetrics(updates, config),
    'timing_s/gen': samplingTime,
    'timing_s/update_actor': updateTime,
  };
}

/** The prompts are the same for every step and seed. */
function evaluate({ config, state, writer }: Training, step: number): StepMetrics {
  const { task, val_max_samples } = config.data;
  const samples = generateGroups(state.model, config, {
    problems: drawProblems(TASKS[task], 'held-out', val_max_samples, randomStream('held-out')),
    n: config.rollout.val_kwargs.n,
    firstGroup: 0,
    random: randomStream(config.seed, step, 'evaluate'),
  }).flat();
  writer.writeStep({
    step,
    split: `eval-${task}`,
    limits: lengthLimits(config),
    rollouts: samples.map(toRecord),
  });
  return heldOutMetrics(samples, config);
}

/** Step 0 is before training: it only evaluates. */
export async function runSteps(
  training: Training,
  firstStep: number,
): Promise<'finished' | 'stopped'> {
  const { total_training_steps: lastStep, test_freq, save_freq } = training.config.trainer;
  for (let step = firstStep; step <= lastStep; step++) {
    const start = performance.now();
    const due = (every: number): boolean => step % every === 0 || step === lastStep;

    const metrics = step > 0 ? trainStep(training, step) : {};
    if (due(test_freq)) Object.assign(metrics, evaluate(training, step));
    if (step > 0) metrics['timing_s/step'] = secondsSince(start);
    training.writer.writeMetrics(step, metrics);
    training.onStep(step, metrics);

    await yieldToSignals();
    const stopping = step < lastStep && training.stopRequested();
    if ((step > 0 && due(save_freq)) || stopping)
      saveCheckpoint(training.folder, step, training.state);
    if (stopping) return 'stopped';
  }
  return 'finished';
}
