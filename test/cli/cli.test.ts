import { readdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, cliJson, scratch, sets, SMALL } from '../support/cli';
import { loggedRecords, put } from '../support/files';
import { rolloutOf, runWith, startAttempt, stepOf } from '../support/runs';
import { readStepFile, tokenLosses } from '../support/step-file';

test('train, metrics and rollouts print their documents, which agree with the files', async () => {
  const cwd = scratch();
  put(join(cwd, 'mine.rollscope.jsonc'), {
    actor: { clip_ratio_low: 0.02, clip_ratio_high: 0.02 },
  });
  const trained = await cliJson(['train', 'mine.rollscope.jsonc', '--steps', '2', ...sets(SMALL)], {
    cwd,
  });
  const { run } = trained;
  const records = loggedRecords(run);
  const heldOut = ({ data }) => ({
    accuracy: data['val-core/sums/acc/mean@4'],
    overlong: data['val-aux/sums/overlong/mean@4'],
  });
  expect(run).toContain(join(cwd, '.rollscope', 'runs', 'mine-'));
  expect(trained).toMatchObject({
    backend: 'wasm',
    steps: 2,
    before: heldOut(records[0]),
    after: heldOut(records[2]),
  });

  const metrics = await cliJson(['metrics', run]);
  expect(metrics).toMatchObject({
    format: 'rollscope',
    status: 'finished',
    records: 3,
    repeated_steps: [],
  });
  const losses = records.slice(1).map(({ data }) => data['actor/pg_loss']);
  expect(metrics.series['actor/pg_loss']).toEqual({ step: [1, 2], value: losses });

  const file = readStepFile(run, 2);
  const { rollouts } = await cliJson(['rollouts', run, '--step', '2', '--tokens']);
  expect(rollouts).toMatchObject(
    file.rollouts.map((r, i) => ({
      step: 2,
      group: r.group,
      prompt: r.prompt,
      response: r.response,
      length: r.ids.length,
      reward: r.reward,
      score: r.score,
      overlong_reward: r.overlong_reward + 0,
      overlong: !!r.overlong,
      truncated: !!r.truncated,
      used: !r.unused,
      tokens: {
        reward: r.rewards,
        advantage: r.advantages,
        old_log_prob: r.oldLogProbs,
        passes: file.uses
          .filter((use) => use.rollout === i)
          .map((use) => ({
            minibatch: use.batch.update,
            log_prob: use.logProbs,
            clip: tokenLosses(file, use).map((token) => token.clip),
          })),
      },
    })),
  );
  expect(rollouts.flatMap((r) => r.tokens.passes.flatMap((pass) => pass.clip))).toContain('high');
  for (const { tokens, response } of rollouts)
    expect(tokens.text.join('').replace('<eos>', '')).toBe(response);

  const wrong = (await cliJson(['rollouts', run, '--where', 'reward<0'])).rollouts;
  const expected = [readStepFile(run, 1), file].flatMap((step) =>
    step.rollouts.filter((r) => r.reward < 0),
  );
  expect(wrong.map((r) => r.response)).toEqual(expected.map((r) => r.response));
  expect(wrong[0]).not.toHaveProperty('tokens');
});

test.each([
  [['metrics', 'absent'], 'absent: no such file or folder'],
  [['metrics', '.'], 'this folder holds 2 runs'],
  [['export', 'run', '--to', 'x.xlsx'], 'x.xlsx: the name must end in'],
  [['export', 'run', '--to', 'run/attempts/1/metrics.jsonl', '--force'], 'a part of the run'],
  [['rollouts', 'run', '--split', 'eval'], 'run: there is no split "eval"'],
  [['rollouts', 'bad.rollscope.jsonc'], 'bad.rollscope.jsonc: not a'],
  [['rollouts', 'run', '--step', '9'], 'run: step 9 has no training rollouts'],
  [['rollouts', 'run', '--step', '1.5'], 'whole number'],
  [['rollouts', 'run', '--where', 'reward<x'], 'needs a number'],
  [
    ['train', 'bad.rollscope.jsonc'],
    'bad.rollscope.jsonc:2: Unknown key "sede". Did you mean "seed"?',
  ],
  [['train', 'absent.jsonc'], 'absent.jsonc: no such file or folder'],
  [['train', '--preset', 'nope'], '--preset nope: preset must be'],
  [['train', '--set', 'lr=-1'], '--set lr=-1: actor.optim.lr must be at least 0'],
  [['train', '--resume'], '--resume needs --out'],
  [['train', '--resume', '--out', 'absent'], 'absent: there are no settings here'],
  [
    ['train', '--out', 'bad.rollscope.jsonc'],
    'bad.rollscope.jsonc: a file of this name is in the way',
  ],
])('%j exits with 2 and one message, and writes nothing', async (args, message) => {
  const cwd = scratch();
  put(join(cwd, 'bad.rollscope.jsonc'), '{\n"sede": 1 }');
  for (const name of ['run', 'run2']) runWith(join(cwd, name), [rolloutOf('a')]);
  const { code, stdout, stderr } = await cli([...args, '--json'], { cwd });
  expect([code, stdout, stderr.trim().split('\n')]).toEqual([
    2,
    '',
    [expect.stringContaining(message)],
  ]);
  expect(readdirSync(cwd).sort()).toEqual(['bad.rollscope.jsonc', 'run', 'run2']);
});

test('a damaged step costs that step, and JSON spells out a NaN', async () => {
  const run = scratch();
  const writer = startAttempt(run);
  for (const step of [1, 2]) writer.writeStep(stepOf(step, [rolloutOf('a', { reward: NaN })]));
  truncateSync(join(writer.folder, 'steps', '000001.train.0.safetensors'), 50);
  const { rollouts, notices } = await cliJson(['rollouts', run]);
  expect(rollouts).toMatchObject([{ step: 2, reward: 'NaN' }]);
  expect(notices).toEqual([
    expect.stringContaining('000001.train.0.safetensors: the file is cut short'),
  ]);
});

test("a model's text cannot drive the terminal", async () => {
  const run = runWith(scratch(), [rolloutOf('\x1b[2Jgone\r', { prompt: '\x1b]0;title\x07' })]);
  const { stdout } = await cli(['rollouts', run, '--tokens']);
  expect(stdout).toContain('\\u001b[2Jgone\\u000d');
  expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
});
