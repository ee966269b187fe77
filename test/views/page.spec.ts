// What the browser's page has, or lacks, beside the editor's panel.
import { expect } from '@playwright/test';
import { join } from 'node:path';
import { put, ROOT } from '../support/files';
import { goToStep, openTab } from '../support/panel';
import { rolloutOf, startAttempt, stepOf } from '../support/runs';
import { test } from './browser';

test('a live run is followed, keeps its place over a reload, and offers nothing that needs the editor', async ({
  page,
  folder,
  serve,
}) => {
  const writer = startAttempt(join(folder, 'live'), {
    config: { preset: 'dapo' },
    config_path: put(join(folder, 'live.rollscope.jsonc'), {}),
    engine: 'wasm',
    engine_note: 'The native engine is not available.',
  });
  const writeStep = (step) => {
    writer.writeStep(stepOf(step, [rolloutOf(`response${step}`)]));
    writer.writeMetrics(step, { 'critic/score/mean': step });
  };
  const editorOnly = page.getByRole('button', {
    name: /Stop|Resume|Export|Compare|Run Log|Write to config|native engine|rollscope\.jsonc|^preset$/,
  });
  writeStep(1);
  const server = await serve(folder);
  await page.getByRole('link', { name: 'made' }).click();
  await expect(page.getByTestId('status')).toContainText('running');
  writeStep(2);
  await expect(page.locator('.response')).toContainText('response2');
  await expect(page).toHaveTitle('made · Rollscope');

  await goToStep(page, 1);
  await page.getByRole('button', { name: 'What if' }).click();
  await page.getByRole('slider', { name: 'Upper clip' }).fill('0.02');
  await expect(page.getByText('Copy as --set')).toBeVisible();
  await expect(editorOnly).toHaveCount(0);

  await openTab(page, 'Config');
  writer.end('stopped');
  await page.reload();
  await expect(page.getByTestId('step')).toHaveText('step 1');
  await expect(page.getByTestId('status')).toContainText('stopped');
  await expect(page.locator('.facts')).toContainText('live.rollscope.jsonc');
  await expect(editorOnly).toHaveCount(0);

  server.kill();
  await expect(page.locator('.top-bar')).toContainText('The server does not answer');
});

test('the theme follows the system, until it is switched', async ({ page, show }) => {
  const expectTheme = async (background, dropdown) => {
    await expect(page.locator('body')).toHaveCSS('background-color', background);
    await expect(page.locator('vscode-dropdown').first()).toHaveCSS('background-color', dropdown);
  };
  const dark = ['rgb(31, 31, 31)', 'rgb(49, 49, 49)'];
  const light = ['rgb(255, 255, 255)', 'rgb(255, 255, 255)'];
  await show(join(ROOT, 'media', 'example-run'));
  await expectTheme(...dark);
  await page.emulateMedia({ colorScheme: 'light' });
  await expectTheme(...light);
  await page.getByRole('button', { name: 'Dark theme' }).click();
  await page.reload();
  await expectTheme(...dark);
});
