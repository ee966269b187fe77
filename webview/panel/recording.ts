import type { Framework } from '../../src/protocol';

const ADVICE: Readonly<Partial<Record<Framework, string>>> = {
  verl: 'verl saves them when trainer.rollout_data_dir is set.',
  trl: "TRL's GRPO saves them with log_completions=True.",
  'trl-ppo': "TRL's PPO sends a table of them to W&B.",
  'trl-dpo': "TRL's DPO saves none.",
  openrlhf: 'OpenRLHF sends one a step to TensorBoard or W&B.',
};

/** For another trainer's run that has no rollouts. */
export function howToRecordRollouts(framework: Framework): string {
  const advice = ADVICE[framework];
  const join =
    framework === 'trl-dpo'
      ? ''
      : ' Open the folder that holds both them and the log, and they are joined.';
  return `This log has no rollouts. ${advice ?? 'Rollscope reads them from any table with a step, a response and a reward.'}${join} To see each token too, run Rollscope: Copy Recording Code.`;
}
