// A project with a config and a reward function of its own, whose steps take a fraction of a second.
import { join } from 'node:path';
import { scratch } from './cli';
import { put } from './files';

export const TINY = {
  preset: 'grpo',
  data: { train_batch_size: 2, val_max_samples: 2 },
  actor: { ppo_mini_batch_size: 2 },
  trainer: { total_training_steps: 1, backend: 'wasm' },
};

export const scoring = (expression) =>
  `export function compute_score({ solution_str, ...more }) {\n  return ${expression};\n}\n`;

/** It sleeps through most of each step, and so leaves the cores to others. */
export const sleeping = (ms) => `export default async (completions) => {
  await new Promise((wake) => setTimeout(wake, ${ms}));
  return completions.map((text) => text.length % 2);
};`;

export function project(source = scoring('solution_str.length % 2'), settings = {}) {
  const folder = join(scratch(), 'project');
  const config = join(folder, 'mine.rollscope.jsonc');
  const write = (more = {}) =>
    put(config, { ...TINY, custom_reward_function: { path: 'reward.js' }, ...settings, ...more });
  write();
  const run = join(folder, '.rollscope', 'runs', 'mine');
  return { folder, config, write, run, reward: put(join(folder, 'reward.js'), source) };
}

export const steps = (total_training_steps, more = {}) => ({
  trainer: { ...TINY.trainer, total_training_steps, ...more },
});
