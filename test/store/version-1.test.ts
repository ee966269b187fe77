// test/fixtures/version-1 holds a run that an earlier release trained and resumed, and what that
// release printed for it. It is never made again.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cliJson, refusal, scratch } from '../support/cli';
import { put, readJson, ROOT } from '../support/files';

const FOLDER = join(ROOT, 'test', 'fixtures', 'version-1');
const RUN = join(FOLDER, 'run');

function copy() {
  const run = scratch();
  cpSync(RUN, run, { recursive: true });
  return run;
}

test.each([
  ['metrics', ['metrics', RUN]],
  ['rollouts', ['rollouts', RUN, '--tokens']],
  ['held-out', ['rollouts', RUN, '--tokens', '--split', 'eval-sums']],
])('it prints the same %s', async (name, args) => {
  expect(await cliJson(args)).toMatchObject(readJson(join(FOLDER, `${name}.json`)));
});

test('it resumes from its checkpoint, to the step that its own release came to', async () => {
  const run = copy();
  await cliJson(['train', '--resume', '--out', run, '--steps', '3']);
  const { series } = await cliJson(['metrics', run]);
  for (const [name, value] of Object.entries(readJson(join(FOLDER, 'step-3.json'))))
    expect(series[name].value.at(-1), name).toBeCloseTo(value, 4);
});

test('a newer version gets a message that says so, and is not trained on', async () => {
  const run = copy();
  put(join(run, 'run.json'), { ...readJson(join(run, 'run.json')), version: 2 });
  for (const args of [
    ['metrics', run],
    ['train', '--resume', '--out', run],
  ])
    expect(await refusal(args)).toContain(
      'format version 2, and this Rollscope reads up to 1. Update Rollscope',
    );
});
