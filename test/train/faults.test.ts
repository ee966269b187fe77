// What a trainer leaves behind when its process or its disk fails.
import { execFileSync } from 'node:child_process';
import {
  closeSync,
  cpSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openRun } from '../../src/logs/open';
import { createFolderAtomically } from '../../src/platform/atomic';
import { cli, cliJson, scratch, startCli, trainArgs, trained } from '../support/cli';
import { loggedRecords, put, ROOT } from '../support/files';
import { ENDLESS, expectResumesExactly, expectStepsOpen, reaches } from '../support/resuming';
import { rolloutOf, startAttempt, stepOf } from '../support/runs';

test('killed at each write in turn, a run keeps each finished step and ends as an unbroken one', async () => {
  const run = join(scratch(), '实验 run');
  const settings = { save_freq: 2, test_freq: 2, gen_batch_size: 4, 'filter_groups.enable': false };
  const killAt = async (write) => {
    const preload = join(ROOT, 'test', 'support', 'kill-at-write.cjs');
    const env = { ...process.env, KILL_AT: write.source, NODE_OPTIONS: `--require "${preload}"` };
    const { code, stderr } = await cli([...trainArgs(run, 4, settings), '--resume'], { env });
    expect(code, `${write}: ${stderr}`).toBe(null);
  };

  // Until it has run.json, the folder is no run.
  for (const write of [/attempts.1$/, /vocab\.json$/, /run\.json$/]) await killAt(write);

  // Each write, and the last step that was finished before it.
  for (const [write, finished] of [
    [/000000\.eval-sums/, -1],
    [/metrics\.jsonl \{"step":1,/, 0],
    [/step-000002.*model\.safetensors$/, 2],
    [/step-000002$/, 2],
    [/000003\.train/, 2],
    [/attempts.\d+$/, 2],
    [/step-000004$/, 4],
  ]) {
    await killAt(write);
    expect(await expectStepsOpen(run), String(write)).toBe(finished);
    expect((await openRun(run)).info.status).toBe('interrupted');
  }
  // This one has saved its last step, and has yet to say that it finished.
  await killAt(/attempts.\d+.attempt\.json$/);
  await expectResumesExactly(run, 5, settings);
  expect(readdirSync(join(run, 'checkpoints')).filter((name) => name.endsWith('.tmp'))).toEqual([]);
});

test('what a killed writer with the same process id left is not in the way', () => {
  const folder = scratch();
  put(join(folder, `.saved.${process.pid}.tmp`, 'half'), '');
  createFolderAtomically(join(folder, 'saved'), (temporary) => put(join(temporary, 'whole'), ''));
  expect(readdirSync(folder, { recursive: true })).toEqual(['saved', join('saved', 'whole')]);
});

test('every file of a run is on the disk before it has its name', async () => {
  const folder = scratch();
  const spy = put(
    join(folder, 'spy.cjs'),
    `
    const fs = require('node:fs');
    const { fsyncSync, renameSync } = fs;
    const flushed = new Set();
    fs.fsyncSync = (descriptor) => { flushed.add(fs.fstatSync(descriptor).ino); fsyncSync(descriptor); };
    fs.renameSync = (from, to) => {
      fs.appendFileSync(__dirname + '/renamed', flushed.delete(fs.statSync(from).ino) + ' ' + to + '\\n');
      renameSync(from, to);
    };`,
  );
  await cliJson(trainArgs(join(folder, 'run'), 1), {
    env: { ...process.env, NODE_OPTIONS: `--require ${spy}` },
  });
  const renamed = readFileSync(join(folder, 'renamed'), 'utf8');
  expect(renamed).toMatch(/^true .*\.train\.0\.safetensors$[^]*^true .*step-000001$/m);
  expect(renamed).not.toMatch(/^false/m);
});

describe('a missing step file gets a notice, in exports too', () => {
  test('in our own run', async () => {
    const run = scratch();
    cpSync(join(ROOT, 'media', 'example-run'), run, { recursive: true });
    for (const name of ['000003.train', '000004.train', '000005.eval-sums'])
      rmSync(join(run, 'attempts', '1', 'steps', `${name}.0.safetensors`));
    const { notices } = await cliJson(['export', run, '--to', join(scratch(), 'all.jsonl')]);
    expect(notices).toEqual([
      "The training rollouts of steps 3, 4 are missing from the run's folder.",
      "The held-out rollouts of step 5 are missing from the run's folder.",
    ]);
  });

  test('in a recorded run, whose steps need not all have one', async () => {
    const writer = startAttempt(scratch(), { framework: 'trl', engine: 'TRL 1.20.0' });
    for (const step of [1, 2, 3]) writer.writeMetrics(step, { reward: 1 });
    writer.writeStep(stepOf(1, [rolloutOf('a')]));
    put(
      join(writer.folder, 'steps.txt'),
      '000001.train.0.safetensors\n000003.train.0.safetensors\n',
    );
    expect((await openRun(writer.folder)).info.notices).toEqual([
      expect.stringContaining('rollouts of step 3 are missing'),
    ]);
  });
});

describe.runIf(process.platform === 'linux')('a disk that fails', () => {
  test('when it is full, the message says so, and the run resumes once there is room', async () => {
    const run = scratch();
    const trainer = startCli(trainArgs(run, ENDLESS, { save_freq: 2 }));
    await reaches(run, 2);
    trainer.child.kill('SIGSTOP');
    const name = `${String(loggedRecords(run).length + 1).padStart(6, '0')}.train.0.safetensors`;
    const steps = join(run, 'attempts', '1', 'steps');
    symlinkSync('/dev/full', join(steps, `.${name}.${trainer.child.pid}.tmp`));
    trainer.child.kill('SIGCONT');

    const { code, stderr } = await trainer.ended;
    expect([code, stderr]).toEqual([
      2,
      expect.stringContaining(`${join(steps, name)}: the disk is full`),
    ]);
    await expectResumesExactly(run, (await expectStepsOpen(run)) + 1, { save_freq: 2 });
  });

  test.each(['metrics', 'check'])(
    '%s says once that its output did not fit, and exits with 2',
    async (command) => {
      const output = openSync(join(scratch(), 'output.json'), 'w');
      onTestFinished(() => closeSync(output));
      const options = { stdio: ['ignore', output, 'pipe'], through: ['prlimit', '--fsize=10'] };
      expect(
        await cli([command, join(ROOT, 'media', 'example-run'), '--json'], options),
      ).toMatchObject({
        code: 2,
        stderr: 'rollscope: standard output: the file would be larger than this system allows\n',
      });
    },
  );

  test('a checkpoint that is cut off part way is not left behind', async () => {
    const run = scratch();
    const { code, stderr } = await cli(trainArgs(run, 4, { save_freq: 2 }), {
      through: ['prlimit', '--fsize=300000'],
    });
    expect([code, stderr]).toEqual([
      2,
      expect.stringContaining('model.safetensors: the file would be larger'),
    ]);
    expect([await expectStepsOpen(run), readdirSync(join(run, 'checkpoints'))]).toEqual([2, []]);
  });

  test('in a read-only folder, a run is read, and training is refused by name', async () => {
    // Root would write there all the same.
    const options = {
      through:
        process.getuid() === 0
          ? ['setpriv', '--bounding-set=-dac_override', '--inh-caps=-dac_override']
          : [],
    };
    const run = await trained('dapo', 1);
    const empty = join(scratch(), 'empty');
    mkdirSync(empty);
    execFileSync('chmod', ['-R', 'a-w', run, empty]);
    onTestFinished(() => void execFileSync('chmod', ['-R', 'u+w', run, empty]));

    expect((await cliJson(['rollouts', run], options)).rollouts).not.toEqual([]);
    const outcomes = await Promise.all([
      cli(['train', '--resume', '--out', run, '--steps', '2'], options),
      cli(trainArgs(join(empty, 'run'), 1), options),
    ]);
    expect(outcomes).toMatchObject(
      [run, empty].map((path) => ({
        code: 2,
        stderr: expect.stringMatching(`${path}.*: permission denied`),
      })),
    );
    expect([existsSync(join(run, 'attempts', '2')), readdirSync(empty)]).toEqual([false, []]);
  });
});
