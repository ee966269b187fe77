import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compareSeries, compareSettings } from '../../src/analysis/curves/comparison';
import { describeSeries } from '../../src/analysis/overview';
import { openRun } from '../../src/logs/open';
import { FIXTURES, verlConfig, verlLine, verlLines } from '../support/logs';
import { fileOf } from '../support/reading';

const verlRun = (text) => openRun(fileOf(text));
const trlRun = () => openRun(join(FIXTURES, 'trl-grpo', 'runs'));
const FRIENDS = {
  'response_length/clip_ratio': 0.1,
  'actor/pg_clipfrac_lower': 0,
  'actor/ppo_kl': 0.1,
  'actor/kl_loss': 0.2,
};

test('curves are overlaid by what they mean, and false friends are kept apart', async () => {
  const charts = compareSeries([
    await verlRun(verlLines(1, 3) + verlLine(3, FRIENDS)),
    await trlRun(),
  ]);
  const names = Object.fromEntries(
    charts.map(({ title, lines }) => [title, lines.map(({ name }) => name)]),
  );
  expect(Object.keys(names).slice(0, 3)).toEqual(['Reward', 'Response length', 'Entropy']);
  expect(names).toMatchObject({
    Reward: ['critic/score/mean', 'train/reward'],
    'Clip fraction': ['actor/pg_clipfrac', 'train/clip_ratio/region_mean'],
    Truncated: ['response_length/clip_ratio', 'train/completions/clipped_ratio'],
    'Dual clip': ['actor/pg_clipfrac_lower'],
    'Clipped low': ['train/clip_ratio/low_mean'],
    'KL to old policy': ['actor/ppo_kl'],
    'KL to reference': ['actor/kl_loss'],
    num_tokens: ['train/num_tokens'],
  });
});

test("main settings are matched across trainers, and one trainer's keys are listed where they differ", async () => {
  const runs = [
    await verlRun(verlConfig('a')),
    await verlRun(verlConfig('a', '2e-06')),
    await trlRun(),
  ];
  const { common, differences } = compareSettings(runs);
  const values = (rows) =>
    Object.fromEntries(
      rows.map(({ label, cells }) => [label, cells.map((cell) => cell && Number(cell.value))]),
    );
  expect(values(common)).toMatchObject({
    'Learning rate': [1e-6, 2e-6, 3e-4],
    'Group size': [8, 8, 4],
    'Upper clip': [0.2, 0.2, 0.2],
  });
  expect(values(differences)).toEqual({ 'actor_rollout_ref.actor.optim.lr': [1e-6, 2e-6, null] });
});

test('a score that verl logs as acc is not shown as a percentage, and each dataset has its own curve', async () => {
  const run = await verlRun(
    verlLine(0, { 'val-core/game/acc/mean@1': -1, 'val-core/openai/gsm8k/acc/mean@1': 0.5 }),
  );
  expect(describeSeries(run).map(({ title, unit }) => [title, unit])).toEqual([
    ['Held-out score: game', undefined],
    ['Held-out accuracy: openai/gsm8k', 'share'],
  ]);
});

test('of two names for one concept, the one that reaches further stands for it', async () => {
  const run = await verlRun(
    verlLine(1, { 'val-core/a/acc/mean@4': 0.5 }) + verlLine(2, { 'val-core/a/acc/mean@8': 0.6 }),
  );
  expect(describeSeries(run).map(({ name, concept }) => [name.at(-1), concept])).toEqual([
    ['8', 'held-out-accuracy'],
    ['4', undefined],
  ]);
});
