// The loop that every method runs in: train, evaluate, record, checkpoint.
import { setImmediate as yieldToSignals } from 'node:timers/promises';
import type { AttemptWriter } from '../store/writer';
import { saveCheckpoint } from './checkpoint';
import type { Method, Setting, StepResult } from './method';
import type { StepMetrics } from './metrics';

export interface Training extends Pick<Setting, 'folder' | 'config' | 'state'> {
  readonly method: Method;
  readonly writer: AttemptWriter;
  readonly stopRequested: () => boolean;
  readonly onStep: (step: number, metrics: StepMetrics) => void;
}

/** Step 0 is before training: it only evaluates. */
export async function runSteps(
  training: Training,
  firstStep: number,
): Promise<'finished' | 'stopped'> {
  const { method, writer } = training;
  const { test_freq, save_freq } = training.config.trainer;
  for (let step = firstStep; step <= method.totalSteps; step++) {
    const start = performance.now();
    const due = (every: number): boolean => step % every === 0 || step === method.totalSteps;
    const metrics: StepMetrics = {};
    const record = (result: StepResult): void => {
      for (const rollouts of result.records) writer.writeStep({ step, ...rollouts });
      Object.assign(metrics, result.metrics);
    };

    if (step > 0) record(await method.train(step));
    if (due(test_freq) || method.evaluatesAt?.(step)) record(await method.evaluate(step));
    if (step > 0) metrics['timing_s/step'] = (performance.now() - start) / 1000;
    metrics['perf/cpu_memory_used_gb'] = process.memoryUsage.rss() / 2 ** 30;
    writer.writeMetrics(step, metrics);
    training.onStep(step, metrics);

    await yieldToSignals();
    const stopping = step < method.totalSteps && training.stopRequested();
    if ((step > 0 && due(save_freq)) || stopping)
      saveCheckpoint(training.folder, step, training.state, method.save);
    if (stopping) return 'stopped';
  }
  return 'finished';
}
