// Pictures of a panel, into test-results/views.
import { join } from 'node:path';
import { ROOT } from '../support/files';
import { openTab } from '../support/panel';

export const view = (name) => ({ path: join(ROOT, 'test-results', 'views', `${name}.png`) });

/** Each tab, narrow and dark, then wide and light. */
export async function shoot({ page }, panel, name, tabs) {
  for (const [width, colorScheme] of [
    [600, 'dark'],
    [1400, 'light'],
  ]) {
    await page.setViewportSize({ width: width + 48, height: 900 });
    await page.emulateMedia({ colorScheme });
    for (const tab of tabs) {
      if (tab) await openTab(panel, tab);
      await page.mouse.move(120, 10);
      await page.waitForTimeout(900);
      await panel.locator('body').screenshot(view(`${name}-${tab.toLowerCase()}-${width}`));
    }
  }
}

export async function show(editor, path, name, tabs) {
  await editor.command('Rollscope: Open Run');
  await editor.quickPick.locator('input[type=text]').fill(path);
  await editor.pick(path);
  await shoot(editor, await editor.webview('panel'), name, tabs);
  await editor.command('View: Close All Editors');
}
