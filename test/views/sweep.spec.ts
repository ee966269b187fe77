import { expect } from '@playwright/test';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { sweepRuns } from '../../src/store/sweep';
import { CLI, loggedRecords, put } from '../support/files';
import { mean } from '../support/recompute';
import { test } from './browser';

test('a sweep is compared as the mean and range of its seeds, and leads to each run', async ({
  page,
  context,
  folder,
  serve,
}) => {
  const config = put(join(folder, 'rates.rollscope.jsonc'), {
    preset: 'grpo',
    data: { train_batch_size: 4, val_max_samples: 16 },
    trainer: { total_training_steps: 2 },
    sweep: {
      seeds: [1, 2],
      variants: [{ name: 'usual' }, { name: 'fast', actor: { optim: { lr: 0.001 } } }],
    },
  });
  const sweep = join(folder, 'rates');
  execFileSync(process.execPath, [CLI, 'sweep', config, '--out', sweep], { stdio: 'pipe' });
  await serve(sweep);
  await expect(page.getByTestId('run')).toHaveText([
    /usual, seed 1/,
    /usual, seed 2/,
    /fast, seed 1/,
    /fast, seed 2/,
  ]);
  await page.getByTitle("Compare the sweep's runs").click();
  await expect(page.getByTestId('sweep')).toHaveText('4 of 4 runs finished');
  await expect(page.locator('.legend-list li')).toHaveText([
    /usual.*seeds.*1.*2/,
    /fast.*seeds.*1.*2/,
  ]);

  const values = sweepRuns(sweep)
    .slice(2)
    .map((run) => loggedRecords(run)[2].data['val-core/sums/acc/mean@4']);
  const share = (value) => `${Number((100 * value).toPrecision(3))}%`;
  const lines = page.locator('[data-chart^="Held-out accuracy"] .compared-line');
  await expect(lines.nth(1)).toHaveText(
    `fast${share(Math.min(...values))} to ${share(Math.max(...values))}${share(mean(values))}`,
  );
  await page.locator('vscode-checkbox', { hasText: 'Mean and range' }).click();
  await expect(lines).toHaveCount(4);

  const opened = context.waitForEvent('page');
  await page.locator('.legend-list').getByRole('button').last().click();
  await expect((await opened).locator('h1')).toContainText('fast, seed 2');
});
