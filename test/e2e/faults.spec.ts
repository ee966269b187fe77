import { expect } from '@playwright/test';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { put } from '../support/files';
import { jsonLines, range } from '../support/logs';
import { openTab, shownStep } from '../support/panel';
import { Editor, putIdleConfig, test } from './editor';
import { view } from './shoot';

test('two windows follow one run, either can stop it, and both see it renamed', async ({
  editor,
  context,
}) => {
  editor.workspace = join(editor.home, '我的 work');
  putIdleConfig(editor, '实验 1.rollscope.jsonc');
  await editor.open();
  await editor.command('Rollscope: Start Run');
  await editor.pick('实验 1.rollscope.jsonc');
  const first = await editor.webview('panel', '实验 1');

  const other = new Editor(await context.newPage(), editor.home, editor.url);
  await other.open(editor.workspace);
  await other.showSideBar();
  await other.runRows.filter({ hasText: '实验 1' }).first().click();
  const second = await other.webview('panel', '实验 1');
  await expect.poll(() => shownStep(second)).toBeGreaterThan(0);
  await second.getByRole('button', { name: 'Stop' }).click();
  for (const panel of [first, second])
    await expect(panel.getByRole('button', { name: 'Resume' })).toBeVisible();
  await expect.poll(async () => (await shownStep(first)) - (await shownStep(second))).toBe(0);

  const [run] = editor.runs();
  renameSync(run, `${run} moved`);
  for (const panel of [first, second])
    await expect(panel.getByRole('alert')).toContainText(`${run}: no such file`);
  await other.page.close();
  await editor.command('Rollscope: Resume Run');
  await expect.poll(() => editor.isTraining(`${run} moved`)).toBe(true);
});

test("markup, command links, colour codes and formulas in a log's names and text stay text", async ({
  editor,
  page,
}) => {
  const odd = '=1+1 <img src=x> [go](command:workbench.action.quit) $(bug) **b**';
  const text = `${odd} \x1b[31mred`;
  const folder = join(editor.workspace, odd);
  const curves = range(1, 12).map((step) => ({
    step,
    data: {
      'critic/score/mean': step / 12,
      'actor/grad_norm': step < 12 ? 1 : 'NaN',
      [text]: step,
    },
  }));
  put(join(folder, 'metrics.jsonl'), `${jsonLines(curves)}{"torn\n`);
  put(
    join(folder, 'rollouts', '12.jsonl'),
    jsonLines(
      [0, 1].map((score) => ({
        input: text,
        output: text,
        gts: text,
        data_source: text,
        [text]: text,
        score,
        step: 12,
      })),
    ),
  );
  const workbench = page.locator('.monaco-workbench');
  const expectNothingLive = async (where) => {
    await expect(where).toContainText('<img src=x>');
    await expect(
      where.locator(
        'img[src=x], a[href*="action.quit"], a[data-href*="action.quit"], .codicon-bug',
      ),
    ).toHaveCount(0);
  };

  await editor.open();
  await editor.showSideBar();
  const row = editor.runRows.filter({ hasText: '<img' }).first();
  await expect(async () => {
    await page.mouse.move(700, 500);
    await row.hover();
    await expect(page.locator('.monaco-hover').last()).toContainText('<img', { timeout: 4000 });
  }).toPass();
  await expectNothingLive(workbench);
  await row.click();
  const panel = await editor.webview('panel', '<img');
  await expectNothingLive(panel.locator('.tab-body'));
  await openTab(panel, 'Rollouts');
  await expect(panel.locator('.response').last()).toContainText('⟨U+001B⟩[31mred');
  await expectNothingLive(panel.locator('main'));
  await page.screenshot(view('odd-text'));
  await panel.getByRole('button', { name: 'Follow this prompt' }).click();
  await expect(panel.getByRole('tabpanel', { name: 'Search' })).toBeVisible();
  await expectNothingLive(panel.locator('.tab-body'));

  await editor.command('Rollscope: Open Run');
  await expectNothingLive(editor.quickPick);
  await editor.quickPick.locator('input[type=text]').fill(join(folder, 'absent'));
  await editor.pick('absent');
  await expectNothingLive(editor.notification('no such file'));
});
