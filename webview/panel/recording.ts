import type { RunSummary } from '../../src/protocol';

/** For another trainer's run that has no rollouts. */
export function howToRecordRollouts({ rolloutAdvice }: RunSummary): string {
  const advice =
    rolloutAdvice ??
    'Rollscope reads rollouts from any table with step, response and reward columns. Open the folder that contains both the table and the log.';
  return `This log has no rollouts. ${advice} To see each token too, run Rollscope: Copy Recording Code.`;
}
