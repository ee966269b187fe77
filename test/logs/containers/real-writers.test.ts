// Files that TRL, TensorBoard and W&B really wrote: see scripts/make_log_fixtures.py.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { describeSeries } from '../../../src/analysis/overview';
import { openRun } from '../../../src/logs/open';
import { fixture, FIXTURES, range } from '../../support/logs';
import { fileOf, metricsOf, rolloutsOf } from '../../support/reading';

const mean = (values) => values.reduce((a, b) => a + b) / values.length;

/** trainer_state.json, read without the product. */
function history(name) {
  const text = readFileSync(fixture(name, /checkpoint-6.trainer_state/), 'utf8');
  return JSON.parse(text.replace(/: NaN/g, ': "NaN"')).log_history;
}

describe.each(['trl-grpo', 'trl-dpo'])(
  "%s: each logger gives the trainer's own history",
  (name) => {
    const prefixed = (key) => (key.startsWith('eval_') ? key.replace('_', '/') : `train/${key}`);
    test.each([
      ['trl-state', /checkpoint-6.trainer_state/, (key) => key, 0],
      ['trl-console', /console\.log/, (key) => key, 5.01e-4],
      ['tensorboard', /tfevents/, prefixed, 1e-7],
      ...(name === 'trl-grpo' ? [['wandb', /\.wandb$/, prefixed, 1e-12]] : []),
    ])('%s', async (format, pattern, named, tolerance) => {
      const read = await metricsOf(fixture(name, pattern));
      expect(read).toMatchObject({ format, status: 'finished', notices: [], repeated_steps: [] });
      const entries = history(name);
      expect(read.series[named('loss')].step).toEqual(range(1, 6));
      for (const { step, ...values } of entries) {
        for (const [key, value] of Object.entries(values).filter(
          ([key, logged]) => key !== 'epoch' && logged !== null,
        )) {
          const series = read.series[named(key)];
          const got = series.value[series.step.indexOf(step)];
          if (value === 'NaN') expect(got, `${key} at ${step}`).toBeNaN();
          else
            expect(Math.abs(got - value), `${key} at ${step}`).toBeLessThanOrEqual(
              tolerance * Math.abs(value),
            );
        }
      }
      expect(entries.some(({ loss }) => loss === 'NaN')).toBe(name === 'trl-dpo');
    });
  },
);

describe('a TRL output folder is one run', () => {
  const folder = join(FIXTURES, 'trl-grpo');

  test('with one curve for each concept, and the whole config', async () => {
    const run = await openRun(folder);
    expect(run.info).toMatchObject({
      name: 'trl-grpo',
      origin: 'log',
      status: 'finished',
      totalSteps: 6,
      notices: [],
    });
    expect(run.info.config).toMatchObject({ num_generations: 4, reward_weights: [1, 0.5] });
    expect(new Set(run.info.sources.map(({ format }) => format)).size).toBe(6);
    const titles = describeSeries(run).flatMap(({ title }) => title ?? []);
    expect(titles).toEqual([...new Set(titles)]);
    expect(titles).toEqual(
      expect.arrayContaining(['Reward', 'Clip fraction', 'Truncated', 'Reward part: brief']),
    );
    expect([...run.metrics.series.keys()]).toEqual(expect.arrayContaining(['loss', 'train/loss']));
  });

  test.each([1, 3, 5])(
    "the rewards and groups rebuilt for step %d give TRL's own mean reward and advantages",
    async (step) => {
      const rollouts = await rolloutsOf(folder, step);
      expect(rollouts.map(({ group }) => group).join('')).toBe('000011112222');
      expect(rollouts[0].derived).toEqual(['group', 'reward']);
      expect(mean(rollouts.map((r) => r.reward))).toBeCloseTo(
        history('trl-grpo')[step - 1].reward,
        6,
      );
      for (const { group, reward, advantage, length, characters, response } of rollouts) {
        const rewards = rollouts.filter((r) => r.group === group).map((r) => r.reward);
        const deviation = Math.sqrt((mean(rewards.map((r) => (r - mean(rewards)) ** 2)) * 4) / 3);
        expect(advantage).toBeCloseTo((reward - mean(rewards)) / (deviation + 1e-4), 4);
        expect([length, characters]).toEqual([undefined, response.length]);
      }
    },
  );

  test('a batch that is trained on again says so', async () => {
    const run = await openRun(folder);
    expect((await run.readStep(2, 'train')).repeats).toBe(1);
    expect((await run.readStep(3, 'train')).repeats).toBeUndefined();
  });

  test("W&B's tables hold the same rollouts as the Parquet files, and alone those say that the weights are unknown", async () => {
    const [parquet, tables] = await Promise.all(
      ['completions', 'wandb'].map((part) => rolloutsOf(join(folder, part), 3)),
    );
    const logged = ({ prompt, response, advantage, reward_parts }) => ({
      prompt,
      response,
      advantage,
      reward_parts,
    });
    expect(tables.map(logged)).toEqual(parquet.map(logged));
    const step = await (await openRun(join(folder, 'completions'))).readStep(3, 'train');
    expect(step.derived.reward).toContain('no config gives their weights');
  });
});

test("DPO's rewards are not taken for reward functions", async () => {
  const series = describeSeries(await openRun(join(FIXTURES, 'trl-dpo')));
  expect(series.slice(0, 3).map(({ title }) => title)).toEqual([
    'Preference accuracy',
    'Reward margin',
    'Held-out preference accuracy',
  ]);
  const chosen = series.find(({ name }) => name === 'rewards/chosen');
  expect([chosen.concept, chosen.caution]).toEqual([
    undefined,
    expect.stringContaining('not a reward function'),
  ]);
});

describe('an offline W&B run', () => {
  const folder = join(FIXTURES, 'wandb-offline');

  test('gives its history, its NaN, its name, a config that spans blocks, and its wide table', async () => {
    const { info, metrics } = await openRun(fixture('wandb-offline', /\.wandb$/));
    expect(info).toMatchObject({
      name: 'sums-wandb',
      origin: 'log',
      status: 'finished',
      notices: [],
    });
    expect(info.config).toEqual({ actor: { optim: { lr: 1e-4 } }, note: 'long '.repeat(14_000) });
    expect(metrics.series.get('critic/score/mean').step).toEqual(range(1, 10));
    expect(metrics.series.get('actor/grad_norm').value.map(Number.isNaN).indexOf(true)).toBe(6);
    expect([...metrics.series.keys()].filter((name) => /^_|generations/.test(name))).toEqual([]);

    expect([...(await openRun(folder)).rolloutSteps()]).toEqual([['eval', [0, 5, 10]]]);
    const [, input, output, score] = JSON.parse(
      readFileSync(fixture('wandb-offline', /generations_5_/), 'utf8'),
    ).data[1];
    expect(await rolloutsOf(folder, 5, 'eval')).toMatchObject([
      { prompt: input, response: output, reward: score },
      {},
    ]);
  });
});

test("TensorBoard's tensors are read as numbers, and its samples as rollouts", async () => {
  const folder = join(FIXTURES, 'tensorboard-text');
  expect((await metricsOf(folder)).series).toEqual({
    'train/reward': { step: [1, 2], value: [0.25, 0.5] },
    'train/kl': { step: [1, 2], value: [0.1, 0.2] },
  });
  expect(await rolloutsOf(folder, 1)).toMatchObject([{ response: '1 + 2 = 3', reward: 0.5 }]);
  expect(await rolloutsOf(folder, 2, 'eval')).toMatchObject([
    { prompt: '1 + 1 =', response: '2', reward: 1 },
    { response: '两\n\n---\n\n3', reward: -1 },
  ]);
});

test('conversations in Parquet keep their turns', async () => {
  const turns = [
    { role: 'system', content: 'Add.' },
    { role: 'user', content: '1 + 1' },
  ];
  expect(await rolloutsOf(join(FIXTURES, 'chat-parquet'), 3)).toMatchObject([
    { group: '0', prompt_turns: turns, response: '2', reward: 1, advantage: 0.7, characters: 1 },
    { group: '0', response: '3', reward: 0 },
  ]);
});

describe.each([
  ['TensorBoard', fixture('trl-dpo', /tfevents/)],
  ['W&B', fixture('trl-grpo', /\.wandb$/)],
])('a damaged %s file', (_, path) => {
  const bytes = readFileSync(path);
  const points = ({ series }) =>
    Object.entries(series).flatMap(([name, { step, value }]) =>
      name.startsWith('profiling/') ? [] : step.map((at, i) => `${name} ${at} ${value[i]}`),
    );

  test('that is cut short gives what came before the cut, with a notice', async () => {
    const [whole, cut] = await Promise.all(
      [path, fileOf(bytes.subarray(0, Math.floor(bytes.length * 0.8) + 1))].map(metricsOf),
    );
    expect(points(whole)).toEqual(expect.arrayContaining(points(cut)));
    expect(points(cut).length).toBeGreaterThan(points(whole).length / 3);
    expect(cut.notices).toEqual([expect.stringContaining('its last record is cut short')]);
  });

  test('with a changed byte loses that record alone, with a notice', async () => {
    const changed = Buffer.from(bytes);
    changed[bytes.indexOf('train/grad_norm', bytes.length / 2) + 16] ^= 0x55;
    const [whole, damaged] = await Promise.all([path, fileOf(changed)].map(metricsOf));
    expect(points(whole)).toEqual(expect.arrayContaining(points(damaged)));
    expect(damaged.series['train/grad_norm'].step).toHaveLength(5);
    expect(damaged.notices).toEqual([
      expect.stringMatching(/the record at byte \d+ is damaged and was skipped\.$/),
    ]);
  });
});

test.each([
  [/parquet/, 'this Parquet file is damaged or cut short'],
  [/trainer_state/, 'its JSON is damaged or cut short'],
])('a whole-file format that is cut short is named (%s)', async (pattern, message) => {
  const path = fileOf(readFileSync(fixture('trl-grpo', pattern)).subarray(0, 2000));
  await expect(openRun(path)).rejects.toThrow(`${path}: ${message}`);
});
