// The pages of `rollscope view`, dark and light, into test-results/views.
import { join } from 'node:path';
import { view } from '../e2e/shoot';
import { ROOT } from '../support/files';
import { FIXTURES } from '../support/logs';
import { openTab } from '../support/panel';
import { test } from './browser';

test('screenshots of view', async ({ page, serve }) => {
  const shoot = async (name) => {
    for (const colorScheme of ['dark', 'light']) {
      await page.emulateMedia({ colorScheme });
      await page.waitForTimeout(900);
      await page.screenshot(view(`browser-${name}-${colorScheme}`));
    }
  };
  await page.setViewportSize({ width: 1200, height: 700 });
  await serve(join(ROOT, 'media', 'example-run'), FIXTURES);
  await shoot('list');
  await page.getByRole('link', { name: 'example' }).click();
  await page.getByRole('button', { name: 'Next clipped' }).click();
  await shoot('rollouts');
  await openTab(page, 'Curves');
  await shoot('curves');
  await page.getByRole('link', { name: 'All runs' }).click();
  for (const name of ['example', 'trl-grpo']) await page.getByLabel(`Select ${name}`).check();
  await page.getByRole('button', { name: 'Compare selected' }).click();
  await shoot('compare');
});
