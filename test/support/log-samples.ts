// A small log for every reader.
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { fixture, jsonLines, range, verlConfig, verlFileLines, verlLines } from './logs';

const ROWS = [1, 1, 2].map((step, i) => ({
  step,
  prompt: 'p',
  response: `答${i}`,
  reward: 0.5,
  response_tokens: ['答', String(i)],
  logprobs: [-1, -2],
}));
const DUMP = range(1, 3).map((i) => ({
  input: 'p',
  output: `"${i}" `.repeat(600),
  score: i,
  step: 1,
}));
const openRlhf = (step) =>
  `INFO 05-01 10:00:0${step} ppo_trainer.py:180] ✨ Global step ${step}: {'policy_loss': -0.0${step}25, 'reward': 0.${step}25, 'kl': 0.001${step}}\n`;

const real = (folder, pattern) => readFileSync(fixture(folder, pattern));

export const SAMPLE_LOGS = [
  ["verl's console", verlConfig('a') + verlLines(1, 6)],
  ["verl's file log", verlFileLines(1, 6)],
  ["verl's dump", jsonLines(DUMP), { file: '1.jsonl' }],
  ["OpenRLHF's console", range(1, 5).map(openRlhf).join('')],
  ["TRL's console", real('trl-dpo', /console/)],
  ['JSON Lines', jsonLines(ROWS)],
  ['CSV of rollouts', 'step,prompt,response,reward\n1,p,"a\nb",0.5\n1,p,c,1\n2,q,d,0\n'],
  ['CSV of curves', 'step,loss,reward\n1,0.125,0.25\n12,0.0625,0.75\n123,0.03125,0.875\n'],
  ['TensorBoard', real('trl-grpo', /tfevents/)],
  ['W&B', real('trl-grpo', /\.wandb$/)],
  [
    "W&B's config",
    'wandb_version: 1\n_wandb:\n  value: {}\nlr:\n  value: 0.001\nsizes:\n  value: [1, 2]\n',
    { file: 'config.yaml' },
  ],
  ["W&B's table", real('trl-grpo', /table\.json/)],
  ['trainer_state.json', real('trl-grpo', /trainer_state/)],
  ['a JSON list', JSON.stringify(ROWS)],
  ['gzip', gzipSync(jsonLines(ROWS))],
  ['Parquet', real('trl-grpo', /parquet/)],
  ['Parquet with lists', real('chat-parquet', /parquet$/)],
].map(([name, content, more]) => ({ name, bytes: Buffer.from(content), ...more }));
