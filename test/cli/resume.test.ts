// What `train --resume` trains on, and what it refuses.
import {
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { summarise } from '../../src/analysis/overview';
import { openRun } from '../../src/logs/open';
import { stopRun } from '../../src/store/stop';
import { cli, cliJson, refusal, scratch, startCli, trainArgs, trained } from '../support/cli';
import { loggedRecords, put, readJson } from '../support/files';
import { project, scoring, sleeping, steps } from '../support/projects';
import { checkpoint, expectResumesExactly, reaches } from '../support/resuming';

const attemptFile = (run, number = 1) => join(run, 'attempts', String(number), 'attempt.json');
const rewrite = (path, change) => put(path, change(readJson(path)));
const resuming = (run, upTo, ...flags) => [
  'train',
  '--resume',
  '--out',
  run,
  '--steps',
  String(upTo),
  ...flags,
];
const lastScore = (run, attempt) => loggedRecords(run, attempt).at(-1).data['critic/score/mean'];

async function trainedProject(...args) {
  const made = project(...args);
  await cliJson(['train', made.config, '--out', made.run, '--seed', '5']);
  return made;
}

test("a config's edits are shown, and taken with --with-changes, but a flag's override is no edit", async () => {
  const kwargs = (reward_kwargs) => ({
    custom_reward_function: { path: 'reward.js', reward_kwargs },
  });
  const {
    run,
    write,
    folder: cwd,
  } = await trainedProject(scoring('(more.a ?? 0) + (more.b ?? 0)'), kwargs({ a: 1, b: 2 }));
  write({ ...kwargs({ a: 10 }), lora: { rank: 4 } });
  const { stderr } = await cli(resuming(run, 2), { cwd });
  expect(stderr.split('\n').filter((line) => line.includes('→'))).toEqual([
    '  lora.rank: null → 4 (only a new run can change this)',
    '  custom_reward_function.reward_kwargs: {"a":1,"b":2} → {"a":10}',
  ]);
  expect([stderr.includes('--with-changes'), lastScore(run, 2)]).toEqual([true, 3]);
  await cliJson(resuming(run, 3, '--with-changes'), { cwd });
  expect([lastScore(run, 3), readJson(attemptFile(run, 3)).config.seed]).toEqual([10, 5]);
});

describe('a project that has moved', () => {
  const copy = (from, to) => cpSync(from, to, { recursive: true });
  const asNow = (attempt) => attempt;
  const asFirstReleased = (attempt) => ({
    ...attempt,
    run_path: undefined,
    config_file_settings: undefined,
  });
  test.each([
    ['renamed', renameSync, asNow],
    ['copied', copy, asNow],
    ['renamed, with a run of the first release', renameSync, asFirstReleased],
    ['copied, with a run of the first release', copy, asFirstReleased],
  ])('%s, resumes on its own files', async (_, move, stored) => {
    const made = await trainedProject(scoring('1'));
    rewrite(attemptFile(made.run), stored);
    const folder = join(scratch(), 'deeper', 'moved');
    put(join(dirname(folder), 'other'), '');
    move(made.folder, folder);
    put(join(folder, 'reward.js'), scoring('2'));
    const run = made.run.replace(made.folder, folder);
    expect((await openRun(run)).info.configPath).toBe(join(folder, 'mine.rollscope.jsonc'));
    await cliJson(resuming(run, 2), { cwd: folder });
    expect(lastScore(run, 2)).toBe(2);
  });
});

describe("a run's code", () => {
  const TELLS = `require('node:fs').writeFileSync(__filename + '.ran', '');\n${scoring('1')}`;

  test('is named first, and must be named by the user if it is inside the run or outside the project', async () => {
    const { run, folder, reward } = await trainedProject();
    expect((await cli(resuming(run, 1), { cwd: folder })).stderr).toContain(`This runs ${reward}`);
    // A received archive can have a .rollscope/runs of its own.
    expect(await refusal(resuming(run, 1), { cwd: scratch() })).toContain('outside the project');
    const outside = put(join(scratch(), 'theirs.js'), TELLS);
    symlinkSync(outside, join(folder, 'link.js'));
    const cases = [
      [
        put(join(run, 'theirs.js'), TELLS),
        'inside the run folder',
        (path) => ({ custom_reward_function: { path } }),
      ],
      [outside, 'outside the project', (path) => ({ reward_model: { parts: [{ path }] } })],
      [
        join(folder, 'link.js'),
        'outside the project',
        (path) => ({ actor: { ppo_mini_batch_size: 2, policy_loss: { path } } }),
      ],
    ];
    const original = readJson(attemptFile(run));
    for (const [path, doubt, naming] of cases.toReversed()) {
      put(attemptFile(run), { ...original, config: { ...original.config, ...naming(path) } });
      expect(await refusal(resuming(run, 2), { cwd: folder })).toContain(
        `would run ${path}, which is ${doubt}`,
      );
    }
    const [[inside]] = cases;
    expect([inside, outside].filter((path) => existsSync(`${path}.ran`))).toEqual([]);
    await cliJson(resuming(run, 2, '--allow-code', inside));
    await cliJson(resuming(run, 3, '--set', `custom_reward_function.path=${inside}`));
    expect(existsSync(`${inside}.ran`)).toBe(true);
  });
});

describe('checkpoints', () => {
  function zeroSecondHalf(path) {
    const bytes = readFileSync(path);
    put(path, bytes.fill(0, bytes.length >> 1));
  }

  test('one with a zeroed second half is set aside for the last sound one, and is no model', async () => {
    const settings = { save_freq: 1, test_freq: 1 };
    const run = await trained('dapo', 2, settings);
    zeroSecondHalf(join(checkpoint(run, 2), 'model.safetensors'));
    expect(await refusal(trainArgs(scratch(), 1, { model: run }))).toContain(
      'does not match its checksum',
    );
    const { notices } = await expectResumesExactly(run, 3, settings);
    expect(notices).toEqual([expect.stringContaining('goes on from the checkpoint of step 1')]);
    expect(existsSync(`${checkpoint(run, 2)}.damaged-2`)).toBe(true);
  });

  test('a finished run that has lost them does not start over', async () => {
    const run = await trained('dapo', 2);
    rmSync(join(run, 'checkpoints'), { recursive: true });
    expect(await cliJson(resuming(run, 2))).toMatchObject({ status: 'finished', steps: 2 });
    expect(await refusal(resuming(run, 4))).toContain('its checkpoints are gone');
    expect(readdirSync(join(run, 'attempts'))).toEqual(['1']);
  });
});

test("Stop on a copy of a live run's folder leaves the original going", async () => {
  const { config, run } = project(sleeping(200), steps(100_000));
  const { child } = startCli(['train', config, '--out', run]);
  await reaches(run, 0);
  cpSync(run, `${run} copy`, { recursive: true, filter: (path) => !path.endsWith('.tmp') });
  // As if the original had been renamed since its last beat.
  cpSync(`${run} copy`, `${run} other`, { recursive: true });
  rewrite(join(`${run} other`, 'attempts/1/heartbeat.json'), (beat) => ({
    ...beat,
    folder: `${run} old`,
  }));
  await stopRun(`${run} other`, 0);
  expect(summarise(await openRun(`${run} copy`))).toMatchObject({
    status: 'unknown',
    stoppable: false,
    findings: [],
  });
  await stopRun(`${run} copy`, 0);
  await reaches(run, loggedRecords(run).length);
  expect([child.exitCode, child.signalCode]).toEqual([null, null]);
});

test('a live run on a machine whose clock is 90 s behind is running, and is not taken over', async () => {
  const run = await trained('dapo', 1);
  rewrite(attemptFile(run), (attempt) => ({ ...attempt, end: undefined }));
  const heartbeat = join(run, 'attempts', '1', 'heartbeat.json');
  let counter = 0;
  const beat = () => {
    const then = Date.now() / 1000 - 90;
    utimesSync(
      put(`${heartbeat}.new`, { host: 'another', pid: 1, counter: ++counter }),
      then,
      then,
    );
    renameSync(`${heartbeat}.new`, heartbeat);
  };
  beat();
  const heart = setInterval(beat, 500);
  onTestFinished(() => clearInterval(heart));
  expect(await cliJson(['check', run])).toMatchObject({ findings: [] });
  expect(await cliJson(['metrics', run])).toMatchObject({ status: 'running' });
  expect(await refusal(resuming(run, 2))).toContain('this run is still going');
});
