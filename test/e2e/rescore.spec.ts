// From a finding in the Problems view to a reward function, and into the debugger.
import { expect } from '@playwright/test';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { put } from '../support/files';
import { hackedRun } from '../support/shared-runs';
import { readStepFile } from '../support/step-file';
import { test } from './editor';

const REWARD = `export function compute_score(data_source: string, solution_str: string): number {
  return solution_str.length;
}
`;

test('a problem leads to its finding, and a TypeScript reward is re-scored on save, debugged and cancelled', async ({
  editor,
  page,
}) => {
  const run = join(editor.workspace, '.rollscope', 'runs', 'hack');
  cpSync(await hackedRun(), run, { recursive: true });
  put(join(editor.workspace, 'reward.ts'), REWARD);
  await editor.open();

  await editor.command('View: Focus Problems (Errors, Warnings, Infos)');
  const problem = page.locator('.markers-panel .monaco-list-row', {
    hasText: 'real quality falls',
  });
  await expect(problem).toContainText('[Ln 4,');
  await problem.getByText('reward-hacking').click();
  const panel = await editor.webview('panel', 'hackable-reward');
  await editor.command('View: Toggle Panel Visibility');
  await expect(panel.locator('[data-finding="reward-hacking"]')).toBeVisible();

  await editor.openFile('reward.ts');
  await editor.lens('Re-score Rollouts').click();
  await editor.pick('finished');
  const rescored = await editor.webview('panel', 'hackable-reward');
  const count = readStepFile(run, 20).rollouts.length;
  await expect(rescored.getByTestId('rescore-summary')).toContainText(`of ${count}`);
  // A panel that moves out from behind the file must not become a preview.
  await expect(page.locator('.tab .italic', { hasText: 'hackable-reward' })).toHaveCount(0);

  const replaceBody = async (code) => {
    await page.locator('.view-line', { hasText: 'return' }).click();
    await page.keyboard.press('End');
    await page.keyboard.press('Shift+Home');
    await page.keyboard.insertText(code);
    await page.keyboard.press('ControlOrMeta+s');
  };
  await replaceBody('for (;;); return 0;');
  await rescored.getByRole('button', { name: 'Cancel' }).click();
  await expect(rescored.locator('.notice.error')).toContainText('Re-scoring was cancelled.');
  await replaceBody('return 7;');
  await expect(rescored.locator('.rescored').first().getByTestId('score')).toHaveText(/→ \+7\.00$/);

  await rescored.getByRole('button', { name: 'Debug this rollout' }).first().click();
  await expect(page.locator('.debug-call-stack')).toContainText('compute_score');
  await expect(page.locator('.debug-variables')).toContainText('solution_str');
  await expect(page.getByRole('tab', { name: 'reward.ts' })).toHaveCount(1);
  await page.keyboard.press('Shift+F5');
  await expect(page.locator('.debug-toolbar')).toBeHidden();
});
