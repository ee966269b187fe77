// test/train/faults.test.ts kills a trainer at each write that has a name. This looks between them.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { openRun } from '../../src/logs/open';
import { randomStream } from '../../src/rl/random';
import { scratch, startCli, trainArgs } from '../support/cli';
import { loggedRecords, until } from '../support/files';
import { ENDLESS, expectResumesExactly, expectStepsOpen, reaches } from '../support/resuming';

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
