import fc from 'fast-check';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { batchView } from '../../../src/analysis/batch-view';
import { overviewOf } from '../../../src/analysis/overview';
import { InputError } from '../../../src/runs/io/errors';
import { openRun } from '../../../src/runs/open';
import { fixture, jsonLines, verlConfig, verlFileLines, verlLines } from '../../support/logs';
import { fileOf } from '../../support/reading';

const ROLLOUTS = jsonLines(
  [1, 1, 2].map((step) => ({
    step,
    prompt: 'p',
    response: 'ab',
    reward: 0.5,
    response_tokens: ['a', 'b'],
    logprobs: [-1, -2],
  })),
);
const TEXTS = {
  "verl's console": verlConfig('a') + verlLines(1, 4),
  "verl's file log": verlFileLines(1, 4),
  'JSON Lines': ROLLOUTS,
  CSV: 'step,prompt,response,reward\n1,p,"a\nb",0.5\n1,p,c,1\n2,q,d,0\n',
};
const FILES = [
  ...Object.entries(TEXTS).map(([name, text]) => [name, Buffer.from(text)]),
  ['gzip', gzipSync(ROLLOUTS)],
  ...[/console/, /trainer_state/, /tfevents/, /\.wandb$/, /parquet/, /table\.json/].map(
    (pattern) => [pattern.source, readFileSync(fixture('trl-grpo', pattern))],
  ),
];

async function lookThrough(path) {
  const run = await openRun(path);
  await run.deriveCurves(Infinity);
  for (const { split, steps } of overviewOf(run).rolloutSteps) {
    for (const step of steps)
      batchView(await run.readStep(step, split), {
        query: '',
        order: 'longest',
        pass: 'all',
        at: { page: 0 },
      });
  }
}

test.each(FILES)(
  '%s, cut or with bytes changed, opens or gets an error that names it',
  async (name, bytes) => {
    const path = fileOf('');
    const place = fc.nat(bytes.length - 1);
    // Parquet is only cut: a changed byte in a page header can make hyparquet loop for ever.
    const changes = fc.array(fc.tuple(place, fc.nat(255)), {
      maxLength: name === 'parquet' ? 0 : 3,
    });
    const property = fc.asyncProperty(
      changes,
      fc.option(place, { freq: 2 }),
      async (changed, end) => {
        const damaged = Buffer.from(bytes.subarray(0, end ?? undefined));
        for (const [at, byte] of changed) damaged[at] = byte;
        writeFileSync(path, damaged);
        const error = await lookThrough(path).catch((thrown) => thrown);
        if (error)
          expect([error instanceof InputError, error.message], error.stack).toEqual([
            true,
            expect.stringContaining(path),
          ]);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 100 });
  },
);

test.each([
  ['digits', `{'loss': 1, 'a': 2}\n{'loss': ${'1'.repeat(2e6)}x}\n`],
  ['slashes', `step:1 - ${'a/'.repeat(4e5)}\nstep:2 - a/b:1\n`],
  ['an open quote', `step,prompt,response,reward\n1,p,r,1\n1,p,"a\n${'x,"",y\n'.repeat(1e5)}`],
])('a long stretch of %s does not stall a search', async (_, text) => {
  expect((await openRun(dirname(fileOf(text)))).info.sources).toHaveLength(1);
});
