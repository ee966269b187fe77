// Each limit in docs/limits.md, in a process with a small heap whose peak memory is checked.
import { appendFileSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { encodeSafetensors } from '../../src/platform/safetensors';
import { cli, scratch } from '../support/cli';
import { recordHeader, scalarEvent } from '../support/events';
import { put } from '../support/files';
import { jsonLines, range, verlFileLines } from '../support/logs';
import { fileOf } from '../support/reading';
import { rolloutOf, runWith } from '../support/runs';

const MB = 2 ** 20;
const STEP = join('attempts', '1', 'steps', '000001.train.0.safetensors');

/** The rest is a hole, which takes no disk. */
function grown(path, megabytes) {
  truncateSync(path, megabytes * MB);
  return path;
}

function runWhere(change) {
  const run = runWith(scratch(), [rolloutOf('a')]);
  change(run);
  return run;
}

const stepWith = (tensors) =>
  runWhere((run) =>
    put(
      join(run, STEP),
      encodeSafetensors(
        new Map(Object.entries(tensors).map(([name, data]) => [name, { data }])),
        {},
      ),
    ),
  );

const STATE = '{"global_step": 1, "log_history": [';
const deep = `${'{"a":'.repeat(1e5)}1${'}'.repeat(1e5)}`;

test.each([
  ['a line', 'limit of 16 MB', () => ['metrics', grown(fileOf(verlFileLines(1, 3)), 1000)]],
  [
    "a step's header",
    'limit of 16 MB',
    () => [
      'rollouts',
      runWhere((run) => grown(put(join(run, STEP), Buffer.of(0, 0, 0, 32, 0, 0, 0, 0)), 1000)),
      '--step',
      '1',
    ],
  ],
  [
    'a JSON file',
    'limit of 64 MB',
    () => ['metrics', runWhere((run) => grown(join(run, 'run.json'), 1000))],
  ],
  ['a JSON log', 'limit of 256 MB', () => ['metrics', grown(fileOf(STATE), 1000)]],
  [
    'a packed JSON log',
    'limit of 256 MB',
    () => [
      'metrics',
      fileOf(
        Buffer.concat([gzipSync(STATE), ...new Array(2000).fill(gzipSync(Buffer.alloc(MB, ' ')))]),
      ),
    ],
  ],
  [
    'an event',
    'limit of 256 MB',
    () => {
      const path = fileOf(scalarEvent(1, 'loss', 1));
      appendFileSync(path, recordHeader(900 * MB));
      return ['metrics', grown(path, 901)];
    },
  ],
  ['a config', 'limit of 1 MB', () => ['train', grown(fileOf('{', 'a.rollscope.jsonc'), 1000)]],
  [
    'series',
    'limit of 20000',
    () => [
      'metrics',
      fileOf(
        jsonLines(
          range(1, 300).map((step) => ({
            step,
            ...Object.fromEntries(range(1, 100).map((i) => [`s${step}/${i}`, i])),
          })),
        ),
      ),
    ],
  ],
  [
    'rollouts',
    'limit of 1048576',
    () => [
      'rollouts',
      stepWith({ 'rollout/group/offsets': new BigInt64Array(2 ** 20 + 2) }),
      '--step',
      '1',
    ],
  ],
  [
    'tokens',
    'limit of 4194304',
    () => {
      const one = BigInt64Array.of(0n, 1n);
      const length = 2 ** 22 + 1;
      const tensors = { 'rollout/group': Uint8Array.of(48), 'rollout/group/offsets': one };
      return [
        'rollouts',
        stepWith({
          ...tensors,
          'token/id': new Int32Array(length),
          'token/offsets': BigInt64Array.of(0n, BigInt(length)),
        }),
        '--step',
        '1',
      ];
    },
  ],
  [
    'nesting',
    'limit of 100 levels',
    () => [
      'rollouts',
      fileOf(`{"step": 1, "response": "a", "reward": 1, "more": ${deep}}\n`),
      '--json',
    ],
  ],
  [
    'a query',
    'limit of 2000',
    () => ['rollouts', runWhere(() => undefined), '--where', 'a '.repeat(2000)],
  ],
])('past the limit on %s, the message names it', async (_, message, argumentsOf) => {
  const peak = fileOf('');
  const watcher = fileOf(
    `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(peak)}, String(process.resourceUsage().maxRSS)));`,
    'peak.cjs',
  );
  const env = { ...process.env, NODE_OPTIONS: `--max-old-space-size=128 --require ${watcher}` };
  const { code, stdout, stderr } = await cli(argumentsOf(), { env });
  expect(stderr + stdout.slice(-5000)).toContain(message);
  expect([0, 2]).toContain(code);
  expect(Number(readFileSync(peak, 'utf8')) / 1024).toBeLessThan(450);
});
