import type { RunSummary } from '../../src/protocol';

/** For another trainer's run that has no rollouts. */
export function howToRecordRollouts({ rolloutAdvice }: RunSummary): string {
  const advice =
    rolloutAdvice ??
    'Rollscope reads them from any table with a step, a response and a reward. Open the folder that holds both that and the log.';
  return `This log has no rollouts. ${advice} To see each token too, run Rollscope: Copy Recording Code.`;
}
