// A short form of `npm run bench:learning`.

import { expect, test } from 'vitest';
import { cliJson, scratch, sets, trainArgs } from '../support/cli';
import { lacksNative } from '../support/engines';
import { loggedRecords } from '../support/files';
import { readStepFile } from '../support/step-file';

const train = (run, settings) =>
  cliJson([
    'train',
    '--preset',
    'dapo',
    '--out',
    run,
    '--steps',
    '20',
    ...sets({ test_freq: 20, ...settings }),
  ]);

test('twenty steps raise held-out accuracy, and with shuffled advantages they do not', async () => {
  const run = scratch();
  const controlRun = scratch();
  const [real, control] = await Promise.all([
    train(run),
    train(controlRun, { shuffle_advantages: true }),
  ]);
  expect(real.before.accuracy).toBeLessThanOrEqual(0.55);
  expect(real.after.accuracy).toBeGreaterThan(real.before.accuracy + 0.25);
  expect(real.after.overlong).toBeLessThan(real.before.overlong / 2);
  expect(control.after.accuracy).toBeLessThan(control.before.accuracy + 0.08);

  await cliJson(['check', run, '--fail-on', 'warning']);

  const steps = loggedRecords(run).slice(1);
  expect(steps.filter(({ data }) => data['actor/pg_clipfrac'] > 0).length).toBeGreaterThan(10);
  expect(steps.filter(({ data }) => data['reward/overlong_reward'] < 0).length).toBeGreaterThan(10);

  const heldOut = new Set(readStepFile(run, 20, 1, 'eval-sums').rollouts.map((r) => r.prompt));
  const trained = steps.flatMap(({ step }) =>
    readStepFile(run, step).rollouts.map((r) => r.prompt),
  );
  expect(heldOut.size).toBe(128);
  expect(trained.filter((prompt) => heldOut.has(prompt))).toEqual([]);
});

test.skipIf(lacksNative)('both engines sample the same step from one seed', async () => {
  const [native, wasm] = await Promise.all(
    ['native', 'wasm'].map(async (backend) => {
      const run = scratch();
      expect((await cliJson(trainArgs(run, 1, { backend }))).backend).toBe(backend);
      return { rollouts: readStepFile(run, 1).rollouts, data: loggedRecords(run)[1].data };
    }),
  );
  expect(native.rollouts.map((r) => r.ids)).toEqual(wasm.rollouts.map((r) => r.ids));
  expect(native.data['actor/grad_norm']).toBeCloseTo(wasm.data['actor/grad_norm'], 2);
});
