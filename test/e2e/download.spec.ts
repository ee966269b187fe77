import { expect } from '@playwright/test';
import { join } from 'node:path';
import { put } from '../support/files';
import { test } from './editor';
import { view } from './shoot';

test('a model is downloaded only once the user agrees, and a broken download goes on', async ({
  editor,
  page,
  hub,
}) => {
  put(join(editor.workspace, 'hub.rollscope.jsonc'), {
    ...{ preset: 'grpo', model: 'test/sums', lora: { rank: 2 } },
    data: { train_batch_size: 4, val_max_samples: 4 },
    trainer: { total_training_steps: 1 },
  });
  const dialog = page.locator('.monaco-dialog-box');
  const start = async (answer) => {
    await editor.command('Rollscope: Start Run');
    await editor.pick('hub.rollscope.jsonc');
    await expect(dialog).toContainText('Download test/sums?');
    await page.screenshot(view('download'));
    await dialog.getByRole('button', { name: answer, exact: true }).click();
  };

  await editor.open();
  await start('Cancel');
  expect(hub.fetched).toEqual([]);
  hub.faults = [{ cutAt: 200_000 }, { status: 400 }];
  await start('Download');
  await expect(editor.notification('was interrupted at')).toBeVisible();
  expect(editor.runs()).toEqual([]);
  await start('Download');
  const panel = await editor.webview('panel', 'hub');
  await expect(panel.getByText('finished').first()).toBeVisible();
});
