// What a trainer leaves behind when its process or its disk fails.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { randomStream } from '../../src/rl/random';
import { createFolderAtomically } from '../../src/runs/io/atomic';
import { openRun } from '../../src/runs/open';
import { rolloutDocuments } from '../../src/service/documents';
import { cli, cliJson, scratch, startCli, trainArgs, trained } from '../support/cli';
import { loggedRecords, put, until } from '../support/files';
import { ENDLESS, expectResumesExactly, reaches } from '../support/resuming';

/** Reads every token of every step that has a metrics line. Gives the last of those steps. */
async function expectStepsOpen(folder) {
  const run = await openRun(folder);
  const steps = run.metrics.times.step;
  expect(steps).toEqual([...steps.keys()]);
  for (const step of steps.slice(1)) {
    const read = await run.readStep(step, 'train');
    expect(read.notices).toEqual([]);
    expect([...rolloutDocuments(read, () => true, true)].length).toBeGreaterThan(0);
  }
  return steps.at(-1) ?? -1;
}

test('killed at 50 random moments, a run keeps each finished step and ends as an unbroken one', async () => {
  const run = join(scratch(), '实验 run');
  const random = randomStream('kills');
  const settings = { save_freq: 2, test_freq: 3, gen_batch_size: 4, 'filter_groups.enable': false };
  // Moments are drawn in units of this machine's own pace.
  const pace = { start: 0, step: 0 };
  let last = -1;
  for (let kill = 0; kill < 50; kill++) {
    const began = performance.now();
    const trainer = startCli([...trainArgs(run, ENDLESS, settings), '--resume']);
    let said = '';
    trainer.child.stderr.on('data', (text) => (said += text));
    if (kill % 5 === 4) {
      await sleep(pace.start * (0.6 + 0.5 * random()));
    } else {
      await until(() => said !== '');
      pace.start = performance.now() - began;
      if (kill === 0) {
        await reaches(run, 1);
        pace.step = 1000 * loggedRecords(run)[1].data['timing_s/step'];
      }
      await sleep(2.5 * pace.step * random());
    }
    trainer.child.kill('SIGKILL');
    const { code, stderr } = await trainer.ended;
    expect(code, stderr).toBe(null);

    last = await expectStepsOpen(run);
    const announced = Array.from(stderr.matchAll(/^step (\d+)/gm), ([, step]) => Number(step));
    expect(last).toBeGreaterThanOrEqual(announced.at(-1) ?? -1);
    expect((await openRun(run)).info).toMatchObject({ status: 'interrupted' });
  }
  await expectResumesExactly(run, last + 1, settings);
  expect(readdirSync(join(run, 'checkpoints')).filter((name) => name.endsWith('.tmp'))).toEqual([]);
}, 600_000);

test('what a killed writer with the same process id left is not in the way', () => {
  const folder = scratch();
  put(join(folder, `.saved.${process.pid}.tmp`, 'half'), '');
  createFolderAtomically(join(folder, 'saved'), (temporary) => put(join(temporary, 'whole'), ''));
  expect(readdirSync(folder, { recursive: true })).toEqual(['saved', join('saved', 'whole')]);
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
    const [run, empty] = [await trained('dapo', 1), join(scratch(), 'empty')];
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
