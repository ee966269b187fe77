// The numbers that the panel shows are those in the run's files.
import { expect } from '@playwright/test';
import { expectFigure, numberIn, signed } from '../support/figures';
import { loggedRecords } from '../support/files';
import { choose, goToStep, openTab, searchBox } from '../support/panel';
import { recompute, sum } from '../support/recompute';
import { sharedRun } from '../support/shared-runs';
import { readStepFile, tokenLosses } from '../support/step-file';
import { test } from './browser';

const preset = (name, steps, ...settings) =>
  sharedRun([
    ...['train', '--preset', name, '--steps', String(steps)],
    ...['val_max_samples=4', ...settings].flatMap((setting) => ['--set', setting]),
  ]);

test("DAPO's overlong responses and clipped tokens have the file's numbers", async ({
  page,
  show,
}) => {
  const run = await preset('dapo', 2);
  await show(run);
  const file = readStepFile(run, 2);
  const { data } = loggedRecords(run)[2];
  const card = page.locator('.rollout > .token-card');
  await goToStep(page, 2);
  await expect(page.getByTestId('glance')).toContainText(
    `reward ${signed(data['critic/score/mean'])}`,
  );

  await test.step("an overlong response has the file's numbers", async () => {
    const count = file.rollouts.filter((r) => r.overlong).length;
    await page.getByRole('button', { name: `Overlong ${count}` }).click();
    await expect(page.getByTestId('counts')).toHaveText(
      `${count} of ${file.rollouts.length} rollouts`,
    );
    const item = page.locator('[data-rollout]').first();
    const logged = file.rollouts[Number(await item.getAttribute('data-rollout'))];
    expect(logged.overlong_reward).toBeLessThan(0);
    await expect(item.getByTestId('reward')).toHaveText(
      `reward ${signed(logged.reward)} = score ${signed(logged.score)}, overlong ${signed(logged.overlong_reward)}`,
    );
    await expect(item.locator('.token')).toHaveCount(logged.ids.length);
    await expect(item.locator('.token.penalised')).toHaveCount(logged.ids.length - 10);
    await expect(item.locator('.response')).toContainText(logged.response);
    await item.locator('.token').last().click();
    await expectFigure(card, 'reward', logged.rewards.at(-1));
    await expectFigure(card, 'advantage', logged.advantage);
    await page.getByRole('button', { name: `Overlong ${count}` }).click();
    await expect(page.getByTestId('counts')).toContainText('128 trained');
    // Every rollout of a page arrives with its tokens, however many arrays that takes.
    await expect(page.locator('[data-rollout]')).toHaveCount(64);
    await expect(page.locator('.minimap')).toHaveCount(0);
  });

  await test.step("a clipped token has the file's numbers", async () => {
    await page.getByRole('button', { name: 'Next clipped' }).click();
    const token = page.locator('.token.selected.clipped');
    const t = Number(await token.getAttribute('data-token'));
    const index = Number(
      await page.locator('[data-rollout]', { has: token }).getAttribute('data-rollout'),
    );
    const passes = file.uses
      .filter((use) => use.rollout === index)
      .map((use) => tokenLosses(file, use)[t]);
    await expectFigure(card, 'probability', Math.exp(file.rollouts[index].oldLogProbs[t]));
    await expect(card.locator('.pass')).toHaveCount(2);
    for (const [i, { ratio, clip, loss }] of passes.entries()) {
      const pass = card.locator('.pass').nth(i);
      await expect(pass).toHaveAttribute('data-clip', clip);
      await expectFigure(pass, 'ratio', ratio);
      await expectFigure(pass, 'gradient', clip === 'none' ? -loss : 0);
    }
    await expect(card).toContainText('so this token gave no gradient');

    await openTab(page, 'Clipping');
    const states = file.uses.flatMap((use) => tokenLosses(file, use).map(({ clip }) => clip));
    const [high, low, dual] = ['high', 'low', 'dual'].map(
      (state) => states.filter((s) => s === state).length,
    );
    await expect(page.getByTestId('clip-counts')).toHaveText(
      `${high + low + dual} of ${states.length.toLocaleString('en-US')} tokens clipped (${high} high, ${low} low, ${dual} dual)`,
    );
    await expect
      .poll(() => numberIn(page.getByTestId('fraction-low')))
      .toBeCloseTo(100 * data['actor/clipfrac_low'], 1);
  });
});

test('a what-if slider moves the figures and the tokens, and its setting can be copied', async ({
  page,
  context,
  show,
}) => {
  const run = await preset('dapo', 2);
  await show(run);
  await goToStep(page, 1);
  await page.getByRole('button', { name: 'What if' }).click();
  await expect(page.getByTestId('agreement')).toContainText('Recomputed metrics match the log.');

  const file = readStepFile(run, 1);
  const share = (value) => `${Number((100 * value).toPrecision(3))}%`;
  const before = recompute(file)['actor/clipfrac_high'];
  const high = page.locator('.what-if [data-figure="clip-high"]');
  await expect(high).toHaveText(`high ${share(before)}`);
  const marked = page.locator('.token.clipped');
  const count = await marked.count();

  await page.getByRole('slider', { name: 'Upper clip' }).fill('0.02');
  for (const { batch } of file.uses) batch.clip_ratio_high = 0.02;
  await expect(high).toHaveText(
    `high ${share(before)} → ${share(recompute(file)['actor/clipfrac_high'])}`,
  );
  await expect.poll(() => marked.count()).toBeGreaterThan(count);

  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.getByText('Copy for verl').click();
  await expect(page.locator('.top-bar')).toContainText('Copied');
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
    'actor_rollout_ref.actor.clip_ratio_high=0.02',
  );

  await openTab(page, 'Findings');
  const tokens = sum(file.rollouts.map(({ ids }) => ids.length));
  await expect(page.getByTestId('account')).toContainText(
    `${tokens.toLocaleString('en-US')} tokens`,
  );
  await page.getByTestId('top-tokens').locator('td.mono > *').first().click();
  await expect(page.locator('.token.selected')).toBeInViewport();
});

test("RLHF shows each token's reward, value and advantage, and true accuracy beside the learned reward", async ({
  page,
  show,
}) => {
  const run = await preset('rlhf', 2, 'train_batch_size=32', 'ppo_mini_batch_size=16');
  await show(run);
  const [logged] = readStepFile(run, 2).rollouts;
  const item = page.locator('[data-rollout="0"]');
  await expect(item.getByTestId('reward')).toContainText(
    `reward ${signed(logged.reward)} = score ${signed(logged.score)}, KL `,
  );
  await expect(item.getByTestId('advantage')).toContainText('mean advantage');
  await choose(page, 'Colour by', 'Value');
  await item.locator('.token').nth(1).click();
  const card = page.locator('.rollout > .token-card');
  const figures = {
    reward: logged.rewards,
    value: logged.values,
    return: logged.returns,
    advantage: logged.advantages,
    'prefix-score': logged.prefixScores,
  };
  for (const [id, values] of Object.entries(figures)) await expectFigure(card, id, values[1]);

  await openTab(page, 'Curves');
  await expect(page.locator('.card h3').first()).toHaveText('Learned reward');
  await expect(page.locator('.card h3').nth(1)).toHaveText('True accuracy');
});

test("DPO's pairs lie side by side, coloured by implicit reward", async ({ page, show }) => {
  const dpo = await preset('dpo', 3, 'num_synthetic_samples=60', 'lr=3e-4');
  await show(dpo);
  const [chosen, rejected] = readStepFile(dpo, 3).rollouts;
  const pair = page.locator('[data-group="0"]');
  await expect(pair.locator('.facts-line strong')).toHaveText(['chosen', 'rejected']);
  expect(await numberIn(pair.getByTestId('margin'))).toBeCloseTo(
    chosen.reward - rejected.reward,
    2,
  );
  await expect(page.locator('vscode-dropdown[aria-label="Colour by"]')).toHaveAttribute(
    'current-value',
    'implicit-reward',
  );
  const [left, right] = await Promise.all(
    [0, 1].map((i) => pair.locator('.rollout').nth(i).boundingBox()),
  );
  expect(right.y).toBe(left.y);
  await pair.locator('.token').first().click();
  await expectFigure(
    page.locator('.rollout > .token-card'),
    'implicit-reward',
    chosen.implicitRewards[0],
  );
});

test('sampling weights, the moving clip range and the bands show', async ({ page, show }) => {
  const adaptive = await preset('adaptive-conservative', 3);
  await show(adaptive);
  const { uses } = readStepFile(adaptive, 3);
  await searchBox(page).fill('replayed_from=1');
  await expect(page.locator('.group').first()).toContainText('replayed from step 1');
  const item = page.locator('[data-rollout]').first();
  const index = Number(await item.getAttribute('data-rollout'));
  const own = uses.filter(({ rollout }) => rollout === index);
  await expect(item.getByTestId('weight')).toHaveText(
    `weight ${Number(own[0].weight.toPrecision(3))} sampled ${own.length}×`,
  );

  await openTab(page, 'Clipping');
  const { clip_ratio_low, clip_ratio_high } = uses[0].batch;
  expect(clip_ratio_high).not.toBe(0.1);
  await expect(page.getByTestId('bounds')).toContainText(
    `high ${(1 + clip_ratio_high).toFixed(2)}`,
  );
  await expect(page.getByTestId('bounds')).toContainText(`low ${(1 - clip_ratio_low).toFixed(2)}`);

  await openTab(page, 'Curves');
  const band = page.locator('[data-series="actor/pg_clipfrac"]').getByTestId('band');
  await expect(band).toHaveText('band up to 1%');
  await choose(page, 'Bands', 'Classic-control');
  await expect(band).toHaveText('band 20% to 50%');
});
