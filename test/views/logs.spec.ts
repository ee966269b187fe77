// Other trainers' logs.
import { expect } from '@playwright/test';
import { appendFileSync, cpSync } from 'node:fs';
import { join } from 'node:path';
import { put, readJson } from '../support/files';
import { fixture, FIXTURES, verlConfig, verlLines, verlValues } from '../support/logs';
import { goToStep, openTab } from '../support/panel';
import { test } from './browser';

const rewardAt = (step, variant) =>
  String(Number(verlValues(step, variant)['critic/score/mean'].toPrecision(3)));

test('a verl log and a TRL folder are found, followed and compared', async ({
  page,
  folder,
  serve,
}) => {
  const log = put(join(folder, 'jobs', 'qwen.log'), verlConfig('qwen') + verlLines(1, 8));
  put(join(folder, 'node_modules', 'x', 'train.log'), verlLines(1, 3));
  cpSync(join(FIXTURES, 'trl-grpo'), join(folder, 'outputs', 'sums'), {
    recursive: true,
  });
  await serve(folder);
  await expect(page.getByTestId('run')).toHaveText([/qwen.*verl.* 8/, /sums.*TRL/]);

  await test.step('the curve grows with the log, and a resume replaces its end', async () => {
    await page.getByRole('link', { name: 'qwen' }).click();
    const reward = page.locator('[data-series="critic/score/mean"]');
    await expect(reward.locator('.reading')).toHaveText(rewardAt(8));
    appendFileSync(log, verlLines(9, 14));
    await expect(reward).toContainText('step 14');
    await expect(reward.locator('.reading')).toHaveText(rewardAt(14));
    await expect(page.getByTestId('status')).toHaveText(/growing 14\s*\d+ s ago/);
    appendFileSync(log, verlLines(11, 12, 1));
    await expect(reward.locator('.reading')).toHaveText(rewardAt(12, 1));
    await expect(page.locator('.resumed')).toHaveCount(1);
    await openTab(page, 'Rollouts');
    await expect(page.locator('.message')).toContainText('trainer.rollout_data_dir');
  });

  await test.step("TRL's rollouts are grouped, and what is derived says so", async () => {
    await page.getByRole('link', { name: 'All runs' }).click();
    await page.getByRole('link', { name: 'sums' }).click();
    await openTab(page, 'Rollouts');
    await goToStep(page, 1);
    await expect(page.locator('.group')).toHaveCount(3);
    await expect(page.getByTestId('derived')).toContainText(
      "the sum of its parts, with the config's weights",
    );
    const { reward } = readJson(fixture('trl-grpo', /checkpoint-3.trainer_state/)).log_history[0];
    await expect(page.locator('[data-distribution=reward]')).toContainText(
      `mean ${Number(reward.toPrecision(3))}`,
    );
    await expect(page.locator('.groups')).toContainText('characters');
    await expect(page.locator('.groups')).not.toContainText('tokens');
  });

  await test.step('the two are compared, also after a reload', async () => {
    await page.getByRole('link', { name: 'All runs' }).click();
    for (const name of ['qwen', 'sums']) await page.getByLabel(`Select ${name}`).check();
    await page.getByRole('button', { name: 'Compare selected' }).click();
    const lines = () => page.locator('[data-chart=Reward] .compared-line');
    await expect(lines().filter({ hasText: 'critic/score/mean' })).toContainText(rewardAt(12, 1));
    await expect(lines()).toHaveCount(2);
    appendFileSync(log, verlLines(13, 13, 1));
    await expect(lines().filter({ hasText: 'critic/score/mean' })).toContainText('step 13');
    await openTab(page, 'Config');
    await page.reload();
    const rates = page.locator('[data-setting="Learning rate"] .value');
    await expect
      .poll(async () => (await rates.allInnerTexts()).map(Number).sort())
      .toEqual([1e-6, 3e-4]);
  });
});
