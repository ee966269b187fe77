// The trainer's logged numbers, computed again from its step files. Nothing here comes from src.

import { describe, expect, test } from 'vitest';
import { cliJson, scratch, trainArgs } from '../support/cli';
import { loggedRecords } from '../support/files';
import { byKey, mean, recompute, sum, updatesOf } from '../support/recompute';
import { readStepFile, tokenLosses } from '../support/step-file';

const TIGHT = {
  clip_ratio_low: 0.05,
  clip_ratio_high: 0.05,
  clip_ratio_c: 1.1,
  lr: 3e-4,
  ppo_epochs: 3,
};
const tokensIn = (uses) => sum(uses.map((use) => use.logProbs.length));

describe('loss and clip fractions from a step file equal the logged ones', () => {
  test.each([
    ['token-mean', {}, tokensIn],
    ['seq-mean-token-sum', {}, (uses) => uses.length],
    ['seq-mean-token-mean', { overlong_filtering: true }, (uses) => uses.length],
    ['seq-mean-token-sum-norm', { max_response_length: 14 }, () => 14],
    ['token-mean', { top_p: 0.9, tis_imp_ratio_cap: 0.97, temperature: 1.2 }, tokensIn],
    ['token-mean', { 'rollout.n': 40 }, tokensIn],
  ])('%s %j', async (loss_agg_mode, settings, denominatorOf) => {
    const run = scratch();
    await cliJson(trainArgs(run, 2, { ...TIGHT, loss_agg_mode, ...settings }));
    const records = loggedRecords(run).slice(1);
    expect(records.map((record) => record.step)).toEqual([1, 2]);

    for (const { step, data } of records) {
      const file = readStepFile(run, step);
      for (const [name, value] of Object.entries(recompute(file)))
        expect(data[name], name).toBeCloseTo(value, 10);
      for (const uses of updatesOf(file)) {
        expect(new Set(uses.map((use) => use.batch.denominator))).toEqual(
          new Set([denominatorOf(uses)]),
        );
      }
    }
    for (const name of ['actor/clipfrac_high', 'actor/clipfrac_low', 'actor/pg_clipfrac_lower']) {
      expect(sum(records.map(({ data }) => data[name])), `${name} occurs`).toBeGreaterThan(0);
    }
  });
});

test("a step of the dapo preset follows DAPO's rules, and its curves cover all that was sampled", async () => {
  const run = scratch();
  await cliJson(['train', '--preset', 'dapo', '--out', run, '--steps', '1']);
  const file = readStepFile(run, 1);
  const { rollouts, uses } = file;
  const { data } = loggedRecords(run)[1];

  for (const {
    ids,
    response,
    truth,
    score,
    overlong,
    overlong_reward,
    reward,
    rewards,
  } of rollouts) {
    expect(score).toBe([...response.matchAll(/Answer: ([^\n]+)/g)].at(-1)?.[1] === truth ? 1 : -1);
    expect(overlong_reward).toBeCloseTo(Math.min(-(ids.length - 10) / 6, 0), 12);
    expect(overlong).toBe(+(ids.length > 10));
    expect(reward).toBeCloseTo(score + overlong_reward, 12);
    expect(rewards).toEqual([...ids.slice(1).fill(0), Math.fround(reward)]);
  }
  expect(rollouts.some((r) => r.overlong && !r.unused)).toBe(true);

  const groups = byKey(rollouts, (r) => r.group);
  for (const group of groups) {
    const rewards = group.map((r) => r.reward);
    const deviation = Math.sqrt(sum(rewards.map((r) => (r - mean(rewards)) ** 2)) / 7);
    for (const r of group)
      expect(r.advantage).toBeCloseTo((r.reward - mean(rewards)) / (deviation + 1e-6), 8);
    const right = sum(group.map((r) => r.correct));
    expect(right === 8 ? [1] : right === 0 ? [2] : [0, 3]).toContain(group[0].unused);
  }
  expect(groups.filter((group) => !group[0].unused)).toHaveLength(16);
  rollouts.forEach((r, i) => {
    expect(uses.filter((use) => use.rollout === i).map((use) => use.batch.epoch)).toEqual(
      r.unused ? [] : [0, 1],
    );
  });

  // Before the first update, training's forward pass and the cached sampler see one policy.
  for (const use of updatesOf(file)[0])
    for (const { ratio } of tokenLosses(file, use)) expect(ratio).toBeCloseTo(1, 3);

  for (const [name, value] of Object.entries(recompute(file)))
    expect(data[name], name).toBeCloseTo(value, 10);
  expect(data['critic/score/mean']).toBeCloseTo(mean(rollouts.map((r) => r.reward)), 10);
  expect(data['reward/overlong']).toBeCloseTo(mean(rollouts.map((r) => r.overlong)), 10);
  expect(data['response_length/mean']).toBeCloseTo(mean(rollouts.map((r) => r.ids.length)), 10);
  expect(data['actor/entropy']).toBeCloseTo(mean(rollouts.flatMap((r) => r.entropies)), 10);
});
