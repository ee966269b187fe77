// `npm run bench:presets`: every preset and DAPO's ablation, on three seeds. Prints the table in docs/benchmarks.md.
import { execFileSync, spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { PRESET_NAMES } from '../../src/config/schema';
import { CLI, ROOT, temporaryFolder } from '../support/files';

const SWEEPS = [
  ['', join(__dirname, 'presets.rollscope.jsonc')],
  ['Ablation: ', join(ROOT, 'examples', 'dapo-ablation.rollscope.jsonc')],
];

const gains = (least) => (run) => run.after.accuracy - run.before.accuracy >= least;
/** What every seed must reach. 0.06 is about two standard errors of a difference. */
const TARGETS = {
  ...Object.fromEntries(
    ['grpo', 'ppo', 'rlhf', 'adaptive-conservative', 'adaptive-aggressive'].map((name) => [
      name,
      gains(0.2),
    ]),
  ),
  dpo: (run) => run.after.preference_accuracy > 0.7,
  replay: gains(0.06),
};

console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}\n`);
console.log(
  '| Run | Accuracy after, by seed | Mean gain | Overlong after | Preference accuracy, by seed |',
);
console.log(`|${' --- |'.repeat(5)}`);
for (const [prefix, config] of SWEEPS) {
  const folder = temporaryFolder();
  const output = execFileSync(process.execPath, [CLI, 'sweep', config, '--out', folder, '--json'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  for (const { name, runs, before, after } of JSON.parse(output.toString()).variants) {
    const bySeed = (figure) =>
      figure in after ? runs.map((run) => run.after[figure].toFixed(2)).join(', ') : '';
    const gain = after.accuracy && after.accuracy.mean - before.accuracy.mean;
    const signed = gain === undefined ? '' : (gain > 0 ? '+' : '−') + Math.abs(gain).toFixed(2);
    const cells = [
      prefix + name,
      bySeed('accuracy'),
      signed,
      after.overlong?.mean.toFixed(2) ?? '',
      bySeed('preference_accuracy'),
    ];
    console.log(`| ${cells.join(' | ')} |`);
    for (const { run } of PRESET_NAMES.includes(name) ? runs : []) {
      if (
        spawnSync(process.execPath, [CLI, 'check', run, '--fail-on', 'warning'], {
          stdio: ['ignore', 'ignore', 'inherit'],
        }).status === 0
      )
        continue;
      console.error(`${name} got a warning on a seed.`);
      process.exitCode = 1;
    }
    if (name in TARGETS && !runs.every(TARGETS[name])) {
      console.error(`${name} missed its target on a seed.`);
      process.exitCode = 1;
    }
  }
  rmSync(folder, { recursive: true });
}
