// Other trainers' logs in the editor.

import { expect } from '@playwright/test';
import { appendFileSync, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { put, readJson } from '../support/files';
import { fixture, FIXTURES, verlConfig, verlLines, verlValues } from '../support/logs';
import { goToStep, openTab } from '../support/panel';
import { test } from './editor';

const rewardAt = (step, variant) =>
  String(Number(verlValues(step, variant)['critic/score/mean'].toPrecision(3)));

test('a verl log and a TRL folder are found, followed, compared and exported', async ({
  editor,
  page,
}) => {
  const log = put(join(editor.workspace, 'jobs', 'qwen.log'), verlConfig('qwen') + verlLines(1, 8));
  put(join(editor.workspace, 'node_modules', 'x', 'train.log'), verlLines(1, 3));
  cpSync(join(FIXTURES, 'trl-grpo'), join(editor.workspace, 'outputs', 'sums'), {
    recursive: true,
  });
  await editor.open();
  await editor.showSideBar();
  await expect(editor.runRows).toHaveCount(2);

  await test.step('the curve grows with the log, and a resume replaces its end', async () => {
    await editor.runRows.filter({ hasText: 'verl · step 8' }).click();
    const panel = await editor.webview('panel', 'qwen');
    const reward = panel.locator('[data-series="critic/score/mean"]');
    await expect(reward.locator('.reading')).toHaveText(rewardAt(8));
    await expect(panel.getByRole('button', { name: /Stop|Resume/ })).toHaveCount(0);
    appendFileSync(log, verlLines(9, 14));
    await expect(reward).toContainText('step 14');
    await expect(reward.locator('.reading')).toHaveText(rewardAt(14));
    await expect(panel.getByTestId('status')).toHaveText(/growing 14\s*\d+ s ago/);
    appendFileSync(log, verlLines(11, 12, 1));
    await expect(reward.locator('.reading')).toHaveText(rewardAt(12, 1));
    await expect(panel.locator('.resumed')).toHaveCount(1);
    await openTab(panel, 'Rollouts');
    await expect(panel.locator('.message')).toContainText('trainer.rollout_data_dir');
  });

  await test.step("TRL's rollouts are grouped, and what is derived says so", async () => {
    await editor.runRows.filter({ hasText: 'sums' }).click();
    const panel = await editor.webview('panel', 'sums');
    await openTab(panel, 'Rollouts');
    await goToStep(panel, 1);
    await expect(panel.locator('.group')).toHaveCount(3);
    await expect(panel.getByTestId('derived')).toContainText(
      "the sum of its parts, with the config's weights",
    );
    const { reward } = readJson(fixture('trl-grpo', /checkpoint-3.trainer_state/)).log_history[0];
    await expect(panel.locator('[data-distribution=reward]')).toContainText(
      `mean ${Number(reward.toPrecision(3))}`,
    );
    await expect(panel.locator('.groups')).toContainText('characters');
    await expect(panel.locator('.groups')).not.toContainText('tokens');
  });

  await test.step('the two are compared, also after a reload', async () => {
    await editor.command('Rollscope: Compare Runs');
    for (const name of ['qwen', 'sums']) await editor.pick(name);
    await editor.quickPick.getByRole('button', { name: 'OK' }).click();
    let panel = await editor.webview('compare');
    const lines = () => panel.locator('[data-chart=Reward] .compared-line');
    await expect(lines().filter({ hasText: 'critic/score/mean' })).toContainText(rewardAt(12, 1));
    await expect(lines()).toHaveCount(2);
    appendFileSync(log, verlLines(13, 13, 1));
    await expect(lines().filter({ hasText: 'critic/score/mean' })).toContainText('step 13');
    await openTab(panel, 'Config');
    await editor.reload();
    panel = await editor.webview('compare');
    const rates = panel.locator('[data-setting="Learning rate"] .value');
    await expect
      .poll(async () => (await rates.allInnerTexts()).map(Number).sort())
      .toEqual([1e-6, 3e-4]);
  });

  await editor.command('Rollscope: Export Run');
  await editor.pick('qwen');
  await editor.pick('Curves as CSV');
  await expect(editor.quickPick.locator('input[type=text]')).toHaveValue(/qwen-metrics\.csv$/);
  await page.keyboard.press('Enter');
  await expect(editor.notification('Wrote 13 rows to qwen-metrics.csv')).toBeVisible();
  expect(readFileSync(join(editor.workspace, 'qwen-metrics.csv'), 'utf8')).toContain(
    `\r\n1,${verlValues(1)['critic/score/mean']},`,
  );
});

test('a folder of runs from outside the workspace is a list, which is remembered until it is removed', async ({
  editor,
  page,
}) => {
  const outside = join(editor.home, 'cluster');
  put(join(outside, 'slurm-1.out'), verlConfig('first') + verlLines(1, 5));
  put(join(outside, 'slurm-2.out'), verlConfig('second') + verlLines(1, 5, 2));
  put(join(outside, 'slurm-3.out'), verlConfig('first') + verlLines(4, 9, 1));
  put(join(editor.workspace, 'notes.txt'), 'Nothing to see.\n');
  await editor.open();

  await editor.chooseFromMenu(
    page.locator('.explorer-folders-view').getByText('notes.txt'),
    'Open Run',
  );
  await expect(
    editor.notification('notes.txt: not a training log. Rollscope looked for'),
  ).toBeVisible();

  await editor.command('Rollscope: Open Run');
  await editor.pick('Choose a folder');
  await editor.enterPath(`${outside}/`);
  await editor.pick('first');
  await expect((await editor.webview('panel', 'first')).getByTestId('status')).toContainText(
    'step 9',
  );
  await editor.command('View: Close All Editors');

  await editor.reload();
  await editor.showSideBar();
  await expect(editor.runRows).toHaveCount(2);
  await editor.chooseFromMenu(editor.runRows.first(), 'Remove Added Path from List');
  await expect(page.locator('.sidebar')).toContainText('No runs here yet');
});
