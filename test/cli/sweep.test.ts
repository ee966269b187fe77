import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openRun } from '../../src/logs/open';
import { RunService } from '../../src/service/service';
import { stopSweep, sweepRuns } from '../../src/store/sweep';
import { cli, cliJson, refusal, scratch, sets, SMALL, startCli, trained } from '../support/cli';
import { loggedRecords, put, readJson, ROOT, until } from '../support/files';
import { project, sleeping, steps } from '../support/projects';
import { mean } from '../support/recompute';
import { reaches } from '../support/resuming';

const configWith = (sweep) =>
  put(join(scratch(), 'both.rollscope.jsonc'), { preset: 'grpo', sweep });
const attemptOf = (run) => readJson(join(run, 'attempts', '1', 'attempt.json'));
const statuses = (sweep) =>
  Promise.all(sweepRuns(sweep).map(async (run) => (await openRun(run)).info.status));

test('a sweep runs each variant on each seed, two at a time, and Compare gets their mean and range', async () => {
  const config = configWith({
    seeds: [4, 5],
    variants: [{ name: 'plain' }, { name: 'no KL/loss', actor: { use_kl_loss: false } }],
  });
  const { sweep, variants } = await cliJson([
    'sweep',
    config,
    '--steps',
    '2',
    '--jobs',
    '2',
    '--out',
    scratch(),
    ...sets({ ...SMALL, use_kl_loss: true }),
  ]);
  const runs = sweepRuns(sweep);
  const attempts = runs.map(attemptOf);
  expect(attempts.map(({ config: { seed, actor } }) => [seed, actor.use_kl_loss])).toEqual([
    [4, true],
    [5, true],
    [4, false],
    [5, false],
  ]);
  const together = attempts.map(
    (a) => attempts.filter((b) => b.start_time <= a.start_time && a.start_time < b.end.time).length,
  );
  expect(Math.max(...together)).toBeLessThanOrEqual(2);
  expect(loggedRecords(runs[1])[2].data['actor/pg_loss']).toBe(
    loggedRecords(await trained('grpo', 2, { seed: 5 }))[2].data['actor/pg_loss'],
  );

  const logged = (name) => runs.slice(0, 2).map((run) => loggedRecords(run)[2].data[name]);
  const spread = (values) => ({
    mean: mean(values),
    min: Math.min(...values),
    max: Math.max(...values),
  });
  expect(variants.map(({ name }) => name)).toEqual(['plain', 'no KL/loss']);
  expect(variants[0].after.accuracy).toEqual(spread(logged('val-core/sums/acc/mean@4')));

  const service = new RunService();
  const { entries } = await service.poll({ folders: [], paths: runs, roots: [] });
  const keys = entries.map(({ summary }) => summary.replicate.key);
  expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2, 2]);
  const lines = [{ run: 0, seeds: [0, 1], name: 'actor/entropy' }];
  const [[, curve]] = await service.query(runs, 'comparedCurves', {
    lines,
    buckets: 100,
    smoothing: 0,
  });
  expect({ mean: curve.value[1], min: curve.spread.low[1], max: curve.spread.high[1] }).toEqual(
    spread(logged('actor/entropy')),
  );
});

test.each([
  ['Stop Sweep', (sweep) => stopSweep(sweep)],
  ['Ctrl+C', (_, child) => child.kill('SIGINT')],
])('%s stops the run that is going, and starts no other', async (_, stop) => {
  const sweep = scratch();
  const { child, ended } = startCli([
    'sweep',
    '--seeds',
    '1,2',
    '--jobs',
    '1',
    '--steps',
    '100000',
    '--out',
    sweep,
    ...sets(SMALL),
  ]);
  await until(() => loggedRecords(sweepRuns(sweep)[0]).length > 1);
  expect(await statuses(sweep)).toEqual(['running', 'queued']);
  expect(await refusal(['sweep', '--resume', '--out', sweep])).toContain('still running');
  stop(sweep, child);
  expect((await ended).code).toBe(0);
  expect(await statuses(sweep)).toEqual(['stopped', 'stopped']);
  expect(readdirSync(sweepRuns(sweep)[1])).toEqual(['run.json']);
});

test('a variant that fails costs only itself, and a resume runs only what is left', async () => {
  const folder = scratch();
  const sweep = scratch();
  const files = [
    put(join(folder, 'bad.js'), 'throw new Error("not yet")'),
    put(join(folder, 'good.js'), 'export default () => 1'),
  ];
  const args = [
    'sweep',
    '--preset',
    'grpo',
    '--vary',
    `custom_reward_function.path=${files.join()}`,
    '--seeds',
    '1',
    '--steps',
    '1',
    '--out',
    sweep,
    ...sets(SMALL),
  ];
  const { code, stderr } = await cli(args);
  expect([code, await statuses(sweep)]).toEqual([2, ['failed', 'finished']]);
  expect(stderr).toMatch(/rollscope: 1 run failed.*bad\.js:1: .*not yet/);
  expect((await openRun(sweepRuns(sweep)[0])).info.error).toContain('not yet');
  expect(await refusal(args)).toContain('already holds a sweep');

  put(files[0], 'export default () => 0');
  expect(await refusal(['sweep', '--resume', '--out', sweep])).toContain('outside the project');
  await cliJson(['sweep', '--resume', '--out', sweep, '--allow-code', files[0]]);
  expect(await statuses(sweep)).toEqual(['finished', 'finished']);
  expect(sweepRuns(sweep).map((run) => readdirSync(join(run, 'attempts')))).toEqual([['1'], ['1']]);
});

test("a variant's bad setting is named with its line before anything starts", async () => {
  const config = configWith({ variants: [{ name: 'a' }, { name: 'b', rollout: { n: 0 } }] });
  const sweep = scratch();
  expect(await refusal(['sweep', config, '--out', sweep])).toContain(
    `${config}:11: rollout.n must be at least 1`,
  );
  expect(await refusal(['sweep', '--vary', 'lr=1e-4,fast', '--out', sweep])).toContain(
    '--vary lr=fast: actor.optim.lr must be a number',
  );
  expect(readdirSync(sweep)).toEqual([]);
});

test("a killed sweep's trainers save and stop", async () => {
  const { config, run: sweep } = project(sleeping(200), steps(100_000));
  const { child } = startCli(['sweep', config, '--seeds', '1', '--out', sweep]);
  const run = await until(() => sweepRuns(sweep)[0]);
  await reaches(run, 0);
  child.kill('SIGKILL');
  expect((await until(() => attemptOf(run).end)).status).toBe('stopped');
});

test('the runs of a large model take turns, and with --jobs they share the memory', async () => {
  // The trainer refuses it from its config, before it reads any weights.
  const model = scratch();
  cpSync(join(ROOT, 'media', 'warm-start', 'sums'), model, { recursive: true });
  put(join(model, 'config.json'), {
    ...readJson(join(model, 'config.json')),
    n_layer: 500,
    n_embd: 65_536,
  });
  const sweep = async (...flags) =>
    (
      await cli([
        'sweep',
        '--set',
        `model=${model}`,
        '--seeds',
        '1,2',
        '--out',
        scratch(),
        ...flags,
      ])
    ).stderr;
  expect(await sweep()).toMatch(/2 runs, 1 at a time[^]*This machine has/);
  expect(await sweep('--jobs', '2')).toContain('With --jobs 2, each run has');
});
