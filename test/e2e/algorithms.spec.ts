// The other algorithms, the user's own reward, and sweeps, in the editor.
import { expect } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sweepIsGoing, sweepRuns } from '../../src/store/sweep';
import { loggedRecords, put } from '../support/files';
import { mean } from '../support/recompute';
import { readStepFile } from '../support/step-file';
import { choose, goToStep, openTab, shownStep } from '../support/panel';
import { test, trainInto } from './editor';
import { expectFigure, numberIn, signed } from '../support/figures';

test("RLHF from the palette shows each token's reward, value and advantage, and true accuracy beside the learned reward", async ({
  editor,
}) => {
  await editor.open();
  await editor.command('Rollscope: Start Run');
  await editor.quickPick.locator('input[type=text]').fill('RLHF');
  await editor.pick('Stage 3');
  const panel = await editor.webview('panel', 'rlhf-sums');
  await expect.poll(() => shownStep(panel)).toBeGreaterThan(1);
  await goToStep(panel, 2);

  const [logged] = readStepFile(editor.runs()[0], 2).rollouts;
  const item = panel.locator('[data-rollout="0"]');
  await expect(item.getByTestId('reward')).toContainText(
    `reward ${signed(logged.reward)} = score ${signed(logged.score)}, KL `,
  );
  await expect(item.getByTestId('advantage')).toContainText('mean advantage');
  await choose(panel, 'Colour by', 'Value');
  await item.locator('.token').nth(1).click();
  const card = panel.locator('.rollout > .token-card');
  const figures = {
    reward: logged.rewards,
    value: logged.values,
    return: logged.returns,
    advantage: logged.advantages,
    'prefix-score': logged.prefixScores,
  };
  for (const [id, values] of Object.entries(figures)) await expectFigure(card, id, values[1]);

  await openTab(panel, 'Curves');
  await expect(panel.locator('.card h3').first()).toHaveText('Learned reward');
  await expect(panel.locator('.card h3').nth(1)).toHaveText('True accuracy');
});

test('pairs, sampling weights, the moving clip range and the bands show', async ({ editor }) => {
  const few = ['--steps', '3', '--set', 'val_max_samples=4'];
  const [dpo, adaptive] = await Promise.all([
    trainInto(
      editor,
      'a',
      'train',
      '--preset',
      'dpo',
      ...few,
      '--set',
      'num_synthetic_samples=60',
      '--set',
      'lr=3e-4',
    ),
    trainInto(editor, 'b', 'train', '--preset', 'adaptive-conservative', ...few),
  ]);
  await editor.open();
  await editor.showSideBar();

  await editor.runRows.filter({ hasText: 'dpo-sums' }).click();
  let panel = await editor.webview('panel', 'dpo-sums');
  const [chosen, rejected] = readStepFile(dpo, 3).rollouts;
  const pair = panel.locator('[data-group="0"]');
  await expect(pair.locator('.facts-line strong')).toHaveText(['chosen', 'rejected']);
  expect(await numberIn(pair.getByTestId('margin'))).toBeCloseTo(
    chosen.reward - rejected.reward,
    2,
  );
  await expect(panel.locator('vscode-dropdown[aria-label="Colour by"]')).toHaveAttribute(
    'current-value',
    'implicit-reward',
  );
  const [left, right] = await Promise.all(
    [0, 1].map((i) => pair.locator('.rollout').nth(i).boundingBox()),
  );
  expect(right.y).toBe(left.y);
  await pair.locator('.token').first().click();
  await expectFigure(
    panel.locator('.rollout > .token-card'),
    'implicit-reward',
    chosen.implicitRewards[0],
  );

  await editor.runRows.filter({ hasText: 'adaptive-conservative' }).click();
  panel = await editor.webview('panel', 'adaptive-conservative');
  const { uses } = readStepFile(adaptive, 3);
  await panel.locator('vscode-text-field input').fill('replayed_from=1');
  await expect(panel.locator('.group').first()).toContainText('replayed from step 1');
  const item = panel.locator('[data-rollout]').first();
  const index = Number(await item.getAttribute('data-rollout'));
  const own = uses.filter(({ rollout }) => rollout === index);
  await expect(item.getByTestId('weight')).toHaveText(
    `weight ${Number(own[0].weight.toPrecision(3))} drawn ${own.length}×`,
  );

  await openTab(panel, 'Clipping');
  const { clip_ratio_low, clip_ratio_high } = uses[0].batch;
  expect(clip_ratio_high).not.toBe(0.1);
  await expect(panel.getByTestId('bounds')).toContainText(
    `high ${(1 + clip_ratio_high).toFixed(2)}`,
  );
  await expect(panel.getByTestId('bounds')).toContainText(`low ${(1 - clip_ratio_low).toFixed(2)}`);

  await openTab(panel, 'Curves');
  const band = panel.locator('[data-series="actor/pg_clipfrac"]').getByTestId('band');
  await expect(band).toHaveText('band up to 1%');
  await choose(panel, 'Bands', 'Classic-control');
  await expect(band).toHaveText('band 20% to 50%');
});

test("a scaffolded Python reward runs in the workspace's interpreter, and its fault leads to its line", async ({
  editor,
  page,
}) => {
  editor.usePython();
  // As on a network drive, VS Code does not notice when the reward file changes.
  editor.setSetting('files.watcherExclude', { '**': true });
  await editor.open();
  await editor.command('Rollscope: New Run Config from Preset');
  await editor.pick('GRPO');
  await editor.pick('Python');
  await expect(editor.lens('Start Run')).toBeVisible();

  const path = join(editor.workspace, 'grpo-reward.py');
  const fault =
    'CALLS = []\n\n\ndef compute_score(**given):\n    CALLS.append(1)\n    return {}["oops"] if len(CALLS) > 700 else working(**given)\n';
  const source = `${readFileSync(path, 'utf8').replace('def compute_score', 'def working')}${fault}`;
  put(path, source);
  await editor.lens('Start Run').click();
  const panel = await editor.webview('panel', 'grpo');

  const line = source.split('\n').length - 1;
  await expect(
    editor.notification(`grpo-reward.py:${line}: compute_score failed at step 2`),
  ).toBeVisible();
  await expect(panel.getByTestId('status')).toContainText('failed 1/60');
  await expect(panel.locator('.rollout').first()).toContainText(/waits \d/);
  await page.getByRole('button', { name: 'Go to Line' }).click();
  await expect(page.locator('.statusbar')).toContainText(`Ln ${line},`);
});

test('a sweep starts from its lens, and opens in Compare as the mean and range of its seeds', async ({
  editor,
}) => {
  put(join(editor.workspace, 'rates.rollscope.jsonc'), {
    preset: 'grpo',
    data: { train_batch_size: 4, val_max_samples: 16 },
    trainer: { total_training_steps: 2 },
    sweep: {
      seeds: [1, 2],
      variants: [{ name: 'usual' }, { name: 'fast', actor: { optim: { lr: 0.001 } } }],
    },
  });
  await editor.open();
  await editor.openFile('rates.rollscope.jsonc');
  await editor.lens('Start Sweep').click();
  const panel = await editor.webview('compare', 'rates');
  await expect(panel.getByTestId('sweep')).toHaveText('4 of 4 runs finished');
  await expect(panel.locator('.legend-list li')).toHaveText([
    /usual.*seeds.*1.*2/,
    /fast.*seeds.*1.*2/,
  ]);

  const [sweep] = editor.runs();
  const values = sweepRuns(sweep)
    .slice(2)
    .map((run) => loggedRecords(run)[2].data['val-core/sums/acc/mean@4']);
  const share = (value) => `${Number((100 * value).toPrecision(3))}%`;
  const lines = panel.locator('[data-chart^="Held-out accuracy"] .compared-line');
  await expect(lines.nth(1)).toHaveText(
    `fast${share(Math.min(...values))} to ${share(Math.max(...values))}${share(mean(values))}`,
  );
  await panel.locator('vscode-checkbox', { hasText: 'Mean and range' }).click();
  await expect(lines).toHaveCount(4);
  await expect.poll(() => sweepIsGoing(sweep)).toBe(false);

  await editor.showSideBar();
  await editor.runRows
    .filter({ hasText: '4 of 4 runs finished' })
    .locator('.monaco-tl-twistie')
    .click();
  await expect(editor.runRows).toHaveText([
    /rates/,
    /usual, seed 1/,
    /usual, seed 2/,
    /fast, seed 1/,
    /fast, seed 2/,
  ]);
});
