import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './support/files';

/** Inside the package, `rollscope` resolves as it does for someone who has installed it. */
const run = (type, code) =>
  execFileSync(process.execPath, [`--input-type=${type}`, '-e', code], { cwd: ROOT }).toString();

test('the library exports these names and no others', () => {
  expect(
    run('commonjs', 'console.log(Object.keys(require("rollscope")).sort().join())')
      .trim()
      .split(','),
  ).toEqual([
    'DapoRewardManager',
    'DistributionShiftDetector',
    'GRPOAdaptiveSampler',
    'OnPolicyAdaptiveSampler',
    'PPOAdaptiveClipping',
    'aggLoss',
    'computePolicyLossVanilla',
    'ragged',
  ]);
});

test('the examples in the docs print what their comments say', () => {
  const docs = readFileSync(join(ROOT, 'docs', 'library.md'), 'utf8');
  const examples = [...docs.matchAll(/```js\n(.*?)```/gs)].map(([, code]) => code);
  expect(examples.length).toBeGreaterThan(0);
  for (const code of examples) {
    const promised = [...code.matchAll(/^console\.log.* \/\/ (.*)$/gm)].map(
      ([, output]) => `${output}\n`,
    );
    expect(run('module', code)).toBe(promised.join(''));
  }
});
