import { existsSync, readFileSync, renameSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stopRun } from '../../src/store/stop';
import { cli, cliJson, refusal, scratch, startCli, trainArgs, trained } from '../support/cli';
import { loggedRecords, put, trainerPid } from '../support/files';
import { checkpoint, ENDLESS, expectResumesExactly, reaches } from '../support/resuming';

const lastStep = (run) => loggedRecords(run).at(-1).step;

test.each([
  ['Stop', (run) => stopRun(run)],
  ['Ctrl+C', (run) => process.kill(trainerPid(run), 'SIGINT')],
])('after %s, resuming gives just what an unbroken run gives', async (_, stop) => {
  const run = scratch();
  const trainer = startCli([...trainArgs(run, ENDLESS), '--json']);
  await reaches(run, 2);
  expect((await cliJson(['metrics', run])).status).toBe('running');
  await stop(run);
  const { code, stdout } = await trainer.ended;
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ status: 'stopped', steps: lastStep(run) });
  expect((await expectResumesExactly(run, lastStep(run) + 2)).repeated_steps).toEqual([]);
});

test.each([
  ['its last checkpoint', 3],
  ['the start, having no checkpoint', ENDLESS],
])(
  'a killed trainer leaves a run that reads as interrupted, and resumes from %s',
  async (_, save_freq) => {
    const run = scratch();
    const trainer = startCli(trainArgs(run, ENDLESS, { save_freq }));
    await reaches(run, 4);
    trainer.child.kill('SIGKILL');
    await trainer.ended;

    const last = lastStep(run);
    const metrics = await cliJson(['metrics', run]);
    expect(metrics.status).toBe('interrupted');
    expect(metrics.series['critic/score/mean'].step.at(-1)).toBe(last);
    expect(
      (await cliJson(['rollouts', run, '--step', String(last)])).rollouts.length,
    ).toBeGreaterThan(0);

    const steps = Array.from({ length: last + 1 }, (_, step) => step);
    const saved = steps.findLast((step) => existsSync(checkpoint(run, step))) ?? -1;
    const resumed = await expectResumesExactly(run, last + 2, { save_freq });
    expect(resumed.repeated_steps).toEqual(steps.filter((step) => step > saved));
  },
);

test('a folder that holds a run is not written over, and a live run cannot be resumed', async () => {
  const run = scratch();
  startCli(trainArgs(run, ENDLESS));
  await reaches(run, 0);
  const [again, resumed] = await Promise.all([
    cli(trainArgs(run, 1)),
    cli(['train', '--resume', '--out', run]),
  ]);
  expect(again).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`${run}: this folder already holds a run`),
  });
  expect(resumed).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`${run}: this run is still going`),
  });
  expect(existsSync(join(run, 'attempts', '2'))).toBe(false);
});

test('of two trainers that start on one folder at once, one trains', async () => {
  const run = scratch();
  const outcomes = await Promise.all([0, 1].map(() => startCli(trainArgs(run, 2)).ended));
  expect(outcomes.map(({ code }) => code).sort()).toEqual([0, 2]);
  expect(loggedRecords(run).map(({ step }) => step)).toEqual([0, 1, 2]);
});

test('a trainer whose run is taken away ends, and does not make the folder again', async () => {
  const run = join(scratch(), '实验 run');
  const trainer = startCli(trainArgs(run, ENDLESS));
  await reaches(run, 1);
  renameSync(run, `${run} moved`);
  const { code, stderr } = await trainer.ended;
  expect([code, stderr]).toEqual([
    2,
    expect.stringContaining(`${run}: the run was deleted or moved while training`),
  ]);
  expect(existsSync(run)).toBe(false);
});

test('with no sound checkpoint, the damage is named, and the run is left as it was', async () => {
  const run = scratch();
  await cliJson(trainArgs(run, 1));
  const weights = join(checkpoint(run, 1), 'model.safetensors');
  truncateSync(weights, 10_000);
  const { code, stderr } = await cli(['train', '--resume', '--out', run, '--steps', '2']);
  expect([code, stderr]).toEqual([2, expect.stringContaining(`${weights}: this file is damaged`)]);
  expect((await cliJson(['metrics', run])).status).toBe('finished');
});

test('a run that diverges fails with the setting to change, and keeps its steps', async () => {
  const run = scratch();
  const { code, stderr } = await cli(trainArgs(run, 20, { lr: 1e39 }));
  expect([code, stderr]).toEqual([2, expect.stringContaining('Lower actor.optim.lr')]);
  const { status, series } = await cliJson(['metrics', run]);
  expect(status).toBe('failed');
  expect(series['actor/grad_norm']).toEqual({ step: [1], value: ['NaN'] });
});

test("a folder with someone else's vocab.json is refused", async () => {
  const folder = scratch();
  const vocabulary = put(join(folder, 'vocab.json'), 'mine');
  expect(await cli(trainArgs(folder, 1))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('vocab.json'),
  });
  expect(readFileSync(vocabulary, 'utf8')).toBe('mine');
});

test('a trainer ends when another has taken over its run', async () => {
  const run = scratch();
  const trainer = startCli(trainArgs(run, ENDLESS));
  await reaches(run, 0);
  put(join(run, 'attempts', '2', 'attempt.json'), { first_step: 0 });
  expect(await trainer.ended).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has taken over'),
  });
});

test('with the penalty off, long responses still count as overlong', async () => {
  const run = scratch();
  await cliJson(trainArgs(run, 1, { 'overlong_buffer.enable': false }));
  const { rollouts } = await cliJson(['rollouts', run, '--where', 'length>10']);
  expect(rollouts.length).toBeGreaterThan(0);
  for (const rollout of rollouts)
    expect(rollout).toMatchObject({ overlong: true, overlong_reward: 0 });
});

test.each([
  ['ppo', { window_size: 100, horizon: 50 }],
  ['adaptive-aggressive', { use_kl_loss: true, window_size: 100 }],
  ['adaptive-conservative', { 'replay.enable': true, 'replay.buffer_size': 2000 }],
  ['dpo', {}],
  ['reward-model', {}],
])('%s resumes with its heads, buffers and controllers as they were', async (preset, settings) => {
  // A resume adds an evaluation at its last step, unless one is due there anyway.
  const all = { ...settings, test_freq: 2 };
  await expectResumesExactly(await trained(preset, 2, all), 5, all, preset);
});

test('a resume refuses what its checkpoint does not fit', async () => {
  const run = await trained('dapo', 1);
  const resume = (...flags) =>
    refusal(['train', '--resume', '--out', run, '--steps', '2', ...flags]);
  expect(await resume('--preset', 'grpo')).toContain(
    'a resume cannot change preset, which was "dapo"',
  );
  expect(await resume('--set', 'task=sort')).toContain('cannot change data.task');
  expect(await resume('--set', 'adv_estimator=gae')).toContain('algorithm.adv_estimator');
});
