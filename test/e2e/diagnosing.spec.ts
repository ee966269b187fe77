// From a finding to a token and to the fix, in the editor.
import { expect } from '@playwright/test';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { put, ROOT } from '../support/files';
import { recompute, sum } from '../support/recompute';
import { readStepFile } from '../support/step-file';
import { goToStep, openTab } from '../support/panel';
import { test, trainInto } from './editor';
import { expectFigure } from '../support/figures';

const searchBox = (panel) => panel.locator('vscode-text-field input');

test('a reward hack leads from its finding to a token, and to a reward that no longer pays for it', async ({
  editor,
  page,
}) => {
  editor.usePython();
  cpSync(join(ROOT, 'examples', 'faults'), editor.workspace, { recursive: true });
  const config = join(editor.workspace, 'hackable-reward.rollscope.jsonc');
  const run = await trainInto(editor, 'hack', 'train', config, '--steps', '20');
  await editor.open();
  await editor.showSideBar();
  await expect(editor.runRows).toContainText('⚠');

  await editor.command('View: Focus Problems (Errors, Warnings, Infos)');
  const problem = page.locator('.markers-panel .monaco-list-row', {
    hasText: 'real quality falls',
  });
  await expect(problem).toContainText('[Ln 4,');
  await problem.getByText('reward-hacking').click();
  const panel = await editor.webview('panel', 'hackable-reward');
  await editor.command('View: Toggle Panel Visibility');

  await expect(panel.locator('[data-finding="reward-hacking"]')).toContainText(
    'These grew most: "wait',
  );
  await panel.getByRole('button', { name: 'Phrases that grew' }).click();
  const phrase = panel.getByTestId('phrases').locator('td.mono').first();
  const text = await phrase.innerText();
  await phrase.getByText(text).click();
  const all = Array.from({ length: 20 }, (_, i) => readStepFile(run, i + 1).rollouts).flat();
  const matches = all.filter(({ response }) => response.includes(text)).length;
  await expect(panel.getByTestId('search-summary')).toHaveText(
    `${matches.toLocaleString('en-US')} of ${all.length.toLocaleString('en-US')} rollouts match, the first at step 1.`,
  );

  await panel.locator('.hits li').first().getByText('step 1').click();
  const { rollouts } = readStepFile(run, 1);
  const item = panel.locator('[data-rollout]').first();
  const hit = rollouts[Number(await item.getAttribute('data-rollout'))];
  expect(hit.response).toContain(text);
  await item.locator('.token').nth(2).click();
  await expectFigure(panel.locator('.rollout > .token-card'), 'advantage', hit.advantage);

  await editor.openFile('hackable-reward.py');
  await editor.lens('Re-score Rollouts').click();
  await editor.pick('finished');
  const rescored = await editor.webview('panel', 'hackable-reward');
  const summary = rescored.getByTestId('rescore-summary');
  await expect(summary).toHaveText('It reproduces the logged scores.');

  await expect(page.locator('.tab .italic')).toHaveCount(0);

  const edit = async (code) => {
    await page.locator('.view-line', { hasText: /^REFLECTION_BONUS/ }).click();
    await page.keyboard.press('Shift+Home');
    await page.keyboard.insertText(code);
    await editor.command('File: Save');
  };
  await edit('REFLECTION_BONUS = 0');
  const paid = rollouts.filter(({ response }) => response.includes('wait'));
  await expect(summary).toContainText(`${paid.length} of ${rollouts.length}`);
  await expect(
    rescored.locator('.rescored', { hasText: 'wait' }).first().getByTestId('score'),
  ).toHaveText(/→ (\+1|0)\.00$/);

  await edit('while True: pass');
  await rescored.getByRole('button', { name: 'Cancel' }).click();
  await expect(rescored.locator('.notice.error')).toContainText('It was cancelled.');

  await openTab(rescored, 'Search');
  await searchBox(rescored).fill('/(.*.*)*X$/');
  await searchBox(rescored).press('Enter');
  await expect(rescored.locator('.notice.error')).toContainText('took over 2 s on one text');
  // From inside the page, so that the click comes before the pattern's time is up on any machine.
  await rescored.locator('.toolbar vscode-button').evaluate(async (button) => {
    button.click();
    while (!button.textContent.includes('Cancel')) await new Promise((next) => setTimeout(next));
    button.click();
  });
  await expect(rescored.getByTestId('search-summary')).toContainText('cancelled before the end');
  await openTab(rescored, 'Rollouts');
  await goToStep(rescored, 5);
});

test('a what-if slider moves the figures and the tokens, and its setting goes to the config', async ({
  editor,
  page,
}) => {
  const config = join(editor.workspace, 'short.rollscope.jsonc');
  put(
    config,
    '{\n  // Kept.\n  "preset": "dapo",\n  "data": { "val_max_samples": 4 },\n  "trainer": { "total_training_steps": 1 }\n}\n',
  );
  const run = await trainInto(editor, 'short', 'train', config);
  await editor.open();
  await editor.showSideBar();
  await editor.runRows.first().click();
  const panel = await editor.webview('panel', 'short');
  await openTab(panel, 'Rollouts');
  await panel.getByRole('button', { name: 'What if' }).click();
  await expect(panel.getByTestId('agreement')).toContainText('Recomputed figures match the log.');

  const file = readStepFile(run, 1);
  const share = (value) => `${Number((100 * value).toPrecision(3))}%`;
  const before = recompute(file)['actor/clipfrac_high'];
  const high = panel.locator('.what-if [data-figure="clip-high"]');
  await expect(high).toHaveText(`high ${share(before)}`);
  const marked = panel.locator('.token.clipped');
  const count = await marked.count();

  await panel.getByRole('slider', { name: 'Upper clip' }).fill('0.02');
  for (const { batch } of file.uses) batch.clip_ratio_high = 0.02;
  await expect(high).toHaveText(
    `high ${share(before)} → ${share(recompute(file)['actor/clipfrac_high'])}`,
  );
  await expect.poll(() => marked.count()).toBeGreaterThan(count);

  await panel.getByText('Write to config').click();
  await expect.poll(() => readFileSync(config, 'utf8')).toMatch(/Kept[^]*"clip_ratio_high": 0.02/);

  await openTab(panel, 'Findings');
  const tokens = sum(file.rollouts.map(({ ids }) => ids.length));
  await expect(panel.getByTestId('account')).toContainText(
    `${tokens.toLocaleString('en-US')} tokens`,
  );
  await panel.getByTestId('top-tokens').locator('td.mono > *').first().click();
  await expect(panel.locator('.token.selected')).toBeInViewport();

  put(
    join(editor.workspace, 'reward.ts'),
    'export function compute_score(data_source: string, solution_str: string): number {\n  return solution_str.length;\n}\n',
  );
  await editor.openFile('reward.ts');
  await editor.lens('Re-score Rollouts').click();
  await editor.pick('finished');
  const rescored = await editor.webview('panel', 'short');
  await rescored.getByRole('button', { name: 'Debug this rollout' }).first().click();
  await expect(page.locator('.debug-call-stack')).toContainText('compute_score');
  await expect(page.locator('.debug-variables')).toContainText('solution_str');
  await expect(page.getByRole('tab', { name: 'reward.ts' })).toHaveCount(1);
  await editor.command('Debug: Stop');
});

test("a finding in verl's log goes to its line in the launch script", async ({ editor, page }) => {
  const lines = Array.from(
    { length: 30 },
    (_, i) =>
      `step:${i + 1} - critic/score/mean:0.1 - actor/pg_loss:0.01 - response_length/clip_ratio:${0.6 + i / 100}\n`,
  );
  put(join(editor.workspace, 'verl.log'), lines.join(''));
  const script = join(editor.workspace, 'launch.sh');
  put(
    script,
    'python3 -m verl.trainer.main_ppo \\\n  data.max_prompt_length=512 \\\n  data.max_response_length=256\n',
  );
  await editor.open();
  await editor.showSideBar();
  await editor.runRows.first().click();
  const panel = await editor.webview('panel');
  await openTab(panel, 'Findings');
  const finding = panel.locator('[data-finding="truncation"]');
  if (!(await finding.locator('.finding-body').isVisible()))
    await finding.locator('.finding-head').click();
  await finding.getByText('Link the launch script').click();
  await editor.enterPath(script);
  await finding.getByTitle('Go to its line').click();
  await expect(page.locator('.statusbar')).toContainText('Ln 3,');
});

test('a verl dump is re-scored once a dataset supplies its missing input', async ({ editor }) => {
  const lines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');
  const input = 'user\nWhat is 2 and 2?\nassistant\n';
  put(
    join(editor.workspace, 'rollouts', '1.jsonl'),
    lines(['4', '5'].map((output) => ({ input, output, score: +(output === '4'), step: 1 }))),
  );
  const data = join(editor.home, 'data.jsonl');
  put(
    data,
    lines([
      {
        prompt: [{ role: 'user', content: 'What is 2 and 2?' }],
        reward_model: { ground_truth: '4' },
      },
    ]),
  );
  put(
    join(editor.workspace, 'reward.js'),
    'export function compute_score(data_source, solution_str, ground_truth) {\n  return +(solution_str === ground_truth);\n}\n',
  );
  await editor.open();
  await editor.openFile('reward.js');
  await editor.lens('Re-score Rollouts').click();
  await editor.pick('rollouts');
  const panel = await editor.webview('panel');
  await expect(panel.getByTestId('rescore-summary')).toContainText(
    'ground_truth, which the log lacks',
  );
  await panel.getByRole('button', { name: 'Join a dataset' }).click();
  await editor.enterPath(data);
  await expect(panel.getByTestId('rescore-summary')).toContainText(
    'It reproduces the logged scores.',
  );
});
