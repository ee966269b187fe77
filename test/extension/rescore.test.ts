// Re-scoring, as the editor's command and the panel's buttons do it.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../src/platform/programs';
import { describeRescoring } from '../../src/present/rescoring';
import { cliJson, scratch } from '../support/cli';
import { put, ROOT, until } from '../support/files';
import { jsonLines } from '../support/logs';
import { readStepFile } from '../support/step-file';
import { openWindow } from '../support/window';

/** What the Re-score tab says, once it says something other than `before`. */
const summaryOn = ({ events }, before) =>
  until(() => {
    const { running, result, error } = events.rescore.state;
    const summary = error ?? describeRescoring(result).join(' ');
    return !running && summary !== before && summary;
  });

test.runIf(findProgram('python3', 'python'))(
  'a Python reward reproduces its run, and is run again when it is saved',
  async () => {
    const folder = scratch();
    cpSync(join(ROOT, 'examples', 'faults'), folder, { recursive: true });
    const run = join(folder, '.rollscope', 'runs', 'hack');
    const config = join(folder, 'hackable-reward.rollscope.jsonc');
    await cliJson(['train', config, '--out', run, '--steps', '1', '--set', 'val_max_samples=4']);
    const window = openWindow(folder);
    const reward = join(folder, 'hackable-reward.py');
    await window.run('rescoreRollouts', reward, undefined, run);
    const page = window.page();
    const first = await summaryOn(page);
    expect(first).toBe('The function reproduces the logged scores.');

    await window.edit(
      reward,
      readFileSync(reward, 'utf8').replace(/^REFLECTION_BONUS.*/m, 'REFLECTION_BONUS = 0'),
    );
    await window.documents.get(reward).save();
    const { rollouts } = readStepFile(run, 1);
    const paid = rollouts.filter(({ response }) => response.includes('wait'));
    expect(await summaryOn(page, first)).toContain(`${paid.length} of ${rollouts.length}`);
  },
);

test('a verl dump is re-scored once a dataset supplies its missing input', async () => {
  const window = openWindow();
  const input = 'user\nWhat is 2 and 2?\nassistant\n';
  put(
    join(window.folder, 'rollouts', '1.jsonl'),
    jsonLines(['4', '5'].map((output) => ({ input, output, score: +(output === '4'), step: 1 }))),
  );
  const data = join(scratch(), 'data.jsonl');
  put(
    data,
    jsonLines([
      {
        prompt: [{ role: 'user', content: 'What is 2 and 2?' }],
        reward_model: { ground_truth: '4' },
      },
    ]),
  );
  const reward = put(
    join(window.folder, 'reward.js'),
    'export function compute_score(data_source, solution_str, ground_truth) {\n  return +(solution_str === ground_truth);\n}\n',
  );
  await window.run('rescoreRollouts', reward, undefined, join(window.folder, 'rollouts'));
  const page = window.page();
  const first = await summaryOn(page);
  expect(first).toContain('ground_truth, which the log lacks');
  window.picks = [data];
  page.send('rescoring', { action: 'join' });
  expect(await summaryOn(page, first)).toContain('The function reproduces the logged scores.');
});
