import { expect } from '@playwright/test';
import { join } from 'node:path';
import { expectInert, putHostileLog } from '../support/hostile';
import { test } from './editor';

test.use({ trustPrompt: true });

test("in an untrusted workspace, a log's markup stays text in the tree, hovers, pickers and messages, and nothing can be started", async ({
  editor,
  page,
}) => {
  const folder = putHostileLog(editor.workspace);
  await editor.open();
  await page.getByRole('button', { name: "No, I don't trust the authors" }).click();
  await editor.showSideBar();
  const row = editor.runRows.filter({ hasText: '<img' }).first();
  await expect(async () => {
    await page.mouse.move(700, 500);
    await row.hover();
    await expect(page.locator('.monaco-hover').last()).toContainText('<img', { timeout: 4000 });
  }).toPass();
  await expectInert(page.locator('.monaco-workbench'));
  await row.click();
  const panel = await editor.webview('panel', '<img');
  await expectInert(panel.locator('.tab-body'));
  // VS Code sends messages as JSON, which has no NaN.
  await expect(panel.locator('[data-series="actor/grad_norm"] .reading')).toHaveText('NaN');

  await editor.command('Rollscope: Open Run');
  await expectInert(editor.quickPick);
  await editor.quickPick.locator('input[type=text]').fill(join(folder, 'absent'));
  await editor.pick('absent');
  await expectInert(editor.notification('no such file'));

  await editor.command('Rollscope: Re-score Rollouts');
  await expect(
    editor.notification('Running a reward function needs a trusted workspace'),
  ).toBeVisible();
  await editor.command('Rollscope: Start Run');
  await expect(editor.notification('Training needs a trusted workspace')).toBeVisible();
});
