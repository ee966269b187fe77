// A short form of `npm run bench:presets`.
import { expect, test } from 'vitest';
import { cliJson, scratch, sets } from '../support/cli';

test.each([
  ['grpo', 12, {}],
  ['ppo', 10, {}],
  ['rlhf', 12, {}],
  ['adaptive-conservative', 15, {}],
  ['adaptive-aggressive', 12, {}],
  ['replay', 10, {}],
  ['dapo', 10, { task: 'count' }],
  ['dapo', 10, { task: 'sort' }],
])('%s learns in %i steps %j', async (preset, steps, settings) => {
  const flags = [
    '--preset',
    preset,
    '--out',
    scratch(),
    '--steps',
    String(steps),
    ...sets({ test_freq: steps, ...settings }),
  ];
  const { run, before, after } = await cliJson(['train', ...flags]);
  expect(after.accuracy).toBeGreaterThan(before.accuracy + 0.2);
  await cliJson(['check', run, '--fail-on', 'warning']);
});

test.each(['dpo', 'reward-model'])('%s learns to prefer the chosen response', async (preset) => {
  const { after } = await cliJson([
    'train',
    '--preset',
    preset,
    '--out',
    scratch(),
    '--steps',
    '25',
  ]);
  expect(after.preference_accuracy).toBeGreaterThan(0.7);
});
