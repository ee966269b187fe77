// `npm run bench:learning`: the dapo preset on three seeds and both engines, one run at a time, and
// the control with shuffled advantages. Prints the table in docs/benchmarks.md.

import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { cpus } from 'node:os';
import { lacksNative } from '../support/engines';
import { CLI, loggedRecords, temporaryFolder } from '../support/files';

const SEEDS = [1, 2, 3];
const engines = lacksNative ? ['wasm'] : ['native', 'wasm'];
const cases = [
  ...engines.flatMap((backend) => SEEDS.map((seed) => ({ backend, seed, control: false }))),
  ...SEEDS.map((seed) => ({ backend: engines[0], seed, control: true })),
];

const learns = ({ before, after }) =>
  before.accuracy <= 0.55 && after.accuracy >= 0.85 && after.overlong <= before.overlong / 3;
/** About two standard errors of the difference between two evaluations. */
const NOISE = 0.06;

console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}\n`);
if (lacksNative) console.log('The native engine is not set up, so it is left out.\n');
console.log(
  '| Run | Engine | Seed | Accuracy | Overlong | Steps with clipping | Steps with a penalty | Time | As expected |',
);
console.log(`|${' --- |'.repeat(9)}`);

for (const { backend, seed, control } of cases) {
  const run = temporaryFolder();
  const flags = [
    '--backend',
    backend,
    '--seed',
    String(seed),
    ...(control ? ['--set', 'shuffle_advantages=true'] : []),
  ];
  const start = performance.now();
  const output = execFileSync(
    process.execPath,
    [CLI, 'train', '--preset', 'dapo', '--out', run, '--json', ...flags],
    { stdio: 'pipe' },
  );
  const seconds = (performance.now() - start) / 1000;

  const result = JSON.parse(output.toString());
  const { before, after, steps } = result;
  const stepsWith = (name) => loggedRecords(run).filter(({ data }) => data[name]).length;
  const [clipped, penalised] = ['actor/pg_clipfrac', 'reward/overlong_reward'].map(stepsWith);
  const met = control
    ? after.accuracy < before.accuracy + NOISE
    : learns(result) && clipped > 0 && penalised > 0;
  const change = (key) => `${before[key].toFixed(3)} → ${after[key].toFixed(3)}`;
  const cells = [
    control ? 'shuffled' : 'dapo',
    backend,
    seed,
    change('accuracy'),
    change('overlong'),
  ];
  cells.push(
    `${clipped} of ${steps}`,
    `${penalised} of ${steps}`,
    `${Math.round(seconds)} s`,
    met ? 'yes' : 'NO',
  );
  console.log(`| ${cells.join(' | ')} |`);
  if (!met) process.exitCode = 1;
  rmSync(run, { recursive: true });
}
