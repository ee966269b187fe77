// `npm run screenshots`, for other trainers' logs. The pictures in docs/images come from the project's
// own runs. The sample logs, where they are found, go only to test-results/views.

import { expect } from '@playwright/test';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/files';
import { FIXTURES, SAMPLES } from '../support/logs';
import { test } from './editor';
import { shoot, show, view } from './shoot';

async function compare(editor, names) {
  await editor.command('Rollscope: Compare Runs');
  for (const name of names) {
    await editor.quickPick.locator('input[type=text]').fill(name);
    await editor.pick(name);
  }
  await editor.quickPick.getByRole('button', { name: 'OK' }).click();
  return editor.webview('compare');
}

test('the fixtures', async ({ editor, page }) => {
  cpSync(FIXTURES, editor.workspace, { recursive: true });
  cpSync(join(ROOT, 'media', 'example-run'), join(editor.workspace, 'example'), {
    recursive: true,
  });
  await editor.open();
  await editor.command('View: Toggle Primary Side Bar Visibility');
  await show(editor, 'trl-grpo', 'trl', ['Curves', 'Rollouts', 'Clipping', 'Config']);
  await show(editor, 'trl-dpo', 'dpo', ['Curves']);
  await show(editor, 'chat-parquet', 'chat', ['Rollouts']);
  const panel = await compare(editor, ['trl-grpo', 'example']);
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.waitForTimeout(1500);
  await panel.locator('body').screenshot({ path: join(ROOT, 'docs', 'images', 'compare.png') });
});

test('the sample logs', async ({ editor, page }) => {
  test.skip(!existsSync(SAMPLES), `There are no sample logs in ${SAMPLES}.`);
  await editor.open(SAMPLES);
  await editor.showSideBar();
  await editor.runRows.filter({ hasText: 'multi-node' }).click();
  await expect(
    (await editor.webview('dashboard', 'multi-node')).locator('.trace').first(),
  ).toBeVisible();
  await page.waitForTimeout(1500);
  await page.screenshot(view('samples-workbench'));
  await editor.command('View: Close All Editors');
  await editor.command('View: Toggle Primary Side Bar Visibility');

  await show(editor, 'verl-file/torn-line', 'many-series', ['Curves']);
  await show(editor, 'rlloggingboard/poem-eval', 'chinese', ['Rollouts', 'Curves']);
  await show(editor, 'verl-tensorboard/resumed-overlap', 'resumed', ['Curves']);
  await show(editor, 'verl-console/multi-node', 'verl', ['Clipping', 'Config']);
  await show(editor, 'verl-console/crash-no-steps', 'crash', ['']);
  await show(editor, 'wandb-table/scores', 'scores', ['Rollouts']);
  const names = [
    'verl-console/gsm8k-healthy',
    'verl-console/game2048-collapse',
    'trl-state/grpo-old-names',
  ];
  await shoot(editor, await compare(editor, names), 'compare', ['Curves', 'Config']);
});
