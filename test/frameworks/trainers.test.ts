// What follows from a run's trainer and its version. The interop tests compare the same with the real trainers.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { remedyFor } from '../../src/analysis/findings/remedies';
import { attribute } from '../../src/analysis/tokens/attribution';
import { trainerOf } from '../../src/frameworks';
import { trl } from '../../src/frameworks/trl';
import { verl } from '../../src/frameworks/verl';
import { openRun } from '../../src/logs/open';
import { LogSearch } from '../../src/logs/search';
import { cliJson, scratch } from '../support/cli';
import { put } from '../support/files';
import { jsonLines, RAY, truncatingVerlLog, verlLines } from '../support/logs';
import { rolloutOf, startAttempt, stepOf } from '../support/runs';

const trainerWith = (framework, config) => framework.trainer({ series: [], config });

describe('advice to raise the upper clip bound', () => {
  const advised = (framework, config) =>
    remedyFor('clip-higher', trainerWith(framework, config)).override;

  test.each([
    [0.2, '0.28'],
    [0.28, '0.36'],
    [0.0004, '0.00056'],
  ])('goes from %d to %s', (clip_ratio_high, next) => {
    expect(advised(verl, { actor_rollout_ref: { actor: { clip_ratio_high } } })).toBe(
      `actor_rollout_ref.actor.clip_ratio_high=${next}`,
    );
  });

  test("starts from TRL's epsilon while epsilon_high is unset", () => {
    expect(advised(trl, { epsilon: 0.2, epsilon_high: null })).toBe('--epsilon_high 0.28');
  });
});

test('a log with no config gets the newest keys, and says so', async () => {
  const log = put(join(scratch(), 'out.log'), truncatingVerlLog());
  const [finding] = (await cliJson(['check', log])).findings;
  expect(finding.version_note).toContain('verl 0.9');
});

test('the DAPO recipe of 2025 keeps its own overlong keys', () => {
  const config = {
    data: { max_response_length: 20480 },
    reward_model: {
      reward_manager: 'dapo',
      overlong_buffer: { enable: true, len: 4096, penalty_factor: 1, log: false },
    },
  };
  expect(trainerWith(verl, config).argumentsFor({ overlong_len: 2048 }, {}).words).toEqual([
    'reward_model.overlong_buffer.len=2048',
  ]);
});

test('eight rollouts of 16 tokens are divided by 8 × 16 under seq-mean-token-sum-norm', () => {
  const rows = Array(8).fill({ group: '0', length: 16, counted: 16 });
  const sizes = { microBatch: rows, update: rows, step: rows, lengthCap: 16 };
  for (const framework of [trl, verl])
    expect(trainerWith(framework, {}).loss.denominator('seq-mean-token-sum-norm', sizes)).toBe(128);
});

// k3 is exp(d) - d - 1, for d = reference - policy. That is 396.43 at 6, and 4.389 at 2.
test.each([
  ['trl', 'X', 396.43 / (396.43 + 3 * 4.389)],
  ['verl', 'a', (3 * 4.389) / (10 + 3 * 4.389)],
])("a run recorded from %s ranks tokens by that trainer's KL", async (framework, text, share) => {
  const rollout = rolloutOf('aaaX');
  const { signals } = rollout.tokens;
  signals.old_log_prob.fill(-8);
  signals.ref_log_prob = Float32Array.of(-6, -6, -6, -2, -8);
  const folder = scratch();
  const writer = startAttempt(folder, { framework });
  writer.writeStep(stepOf(1, [rollout]));
  writer.end('finished');
  const { tokens } = await attribute(await (await openRun(folder)).readStep(1, 'train'), 'kl');
  expect(tokens[0]).toMatchObject({ text, share: expect.closeTo(share, 4) });
});

test("online DPO's console log is not taken for PPO's, and keeps its steps", async () => {
  const bar = (done) => `\r ${25 * done}%|#| ${done}/4 [00:01<00:01,  1.00it/s]`;
  const record = "{'loss': 0.69, 'objective/kl': 0.5, 'rewards/margins': 0.1}";
  const text = [1, 2, 3].map((done) => `${bar(done)}\r${record}\n${bar(done)}`).join('');
  const run = await openRun(put(join(scratch(), 'out.log'), `${text}\n`));
  expect(trainerOf(run).label).toBe('TRL online DPO');
  expect(run.metrics.series.get('loss').step).toEqual([1, 2, 3]);
});

test.each([
  ['0.9', "'custom_reward_function': {'path': None}, 'reward': {'custom_reward_function': USED}"],
  ['0.6', "'custom_reward_function': USED"],
])("re-scoring passes the reward_kwargs of a verl %s run's config", async (_, sections) => {
  const folder = scratch();
  const used = "{'path': 'r.py', 'name': 'compute_score', 'reward_kwargs': {'bonus': 0.25}}";
  const config = `{'actor_rollout_ref': {'rollout': {'n': 1}}, ${sections.replace('USED', used)}}`;
  put(join(folder, 'out.log'), `${RAY}${config}\n${verlLines(1, 3)}`);
  put(
    join(folder, 'rollouts', '3.jsonl'),
    jsonLines([{ input: 'q', output: 'a', score: 0.25, step: 3 }]),
  );
  const reward = put(
    join(scratch(), 'r.py'),
    'def compute_score(solution_str, bonus=0):\n    return bonus',
  );
  expect(await cliJson(['rescore', folder, '--reward', reward])).toMatchObject({
    reward_kwargs: { bonus: 0.25 },
    reproduced: true,
  });
});

test("a loop of the user's own that logs TRL's DPO series is read as DPO", async () => {
  const folder = scratch();
  const writer = startAttempt(folder, { framework: 'other' });
  writer.writeMetrics(1, { 'rewards/margins': 0.1, 'rewards/accuracies': 0.6 });
  writer.end('finished');
  expect(trainerOf(await openRun(folder)).label).toBe('TRL DPO');
});

test("the logs of two of TRL's trainers in one folder stay two runs", async () => {
  const folder = scratch();
  const log_history = [{ step: 1, loss: 0.69, 'rewards/margins': 0.1 }];
  put(join(folder, 'trainer_state.json'), JSON.stringify({ global_step: 1, log_history }));
  put(join(folder, 'out.log'), "{'loss': 0.01, 'reward': 0.5, 'reward_std': 0.2}\n");
  expect((await new LogSearch().search(folder, false)).fileSets).toHaveLength(2);
});
