// Training from the editor, as a user does it.

import { expect } from '@playwright/test';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loggedRecords, put, readJson, trainerPid, until } from '../support/files';
import { readStepFile, tokenLosses } from '../support/step-file';
import { goToStep, openTab, shownStep } from '../support/panel';
import { putIdleConfig, test } from './editor';
import { expectFigure, numberIn, signed } from '../support/figures';

/** Long enough that it ends only when the test ends it. */
const ENDLESS = '{\n  "trainer": { "total_training_steps": 100000, "save_freq": 2 }\n}\n';

async function startLongRun(editor) {
  await editor.open();
  await editor.command('Rollscope: Start Run');
  await editor.pick('long.rollscope.jsonc');
  return { panel: await editor.webview('panel', 'long'), run: editor.runs()[0] };
}

test('start a run from the palette, follow it to a token, reload, stop and replay', async ({
  editor,
  page,
}) => {
  put(join(editor.workspace, 'long.rollscope.jsonc'), ENDLESS);
  const started = await startLongRun(editor);
  const { run } = started;
  let { panel } = started;
  const pid = trainerPid(run);

  await test.step('steps arrive, from a trainer that has no Node on its PATH', async () => {
    const first = await shownStep(panel);
    await expect.poll(() => shownStep(panel)).toBeGreaterThan(first + 2);
    await expect(page.locator('.statusbar')).toContainText(/step \d+\/100000 · reward/);
    if (process.platform !== 'linux') return;
    expect(readFileSync(`/proc/${pid}/cmdline`, 'utf8')).toContain('electron/marker.cjs');
    const path = /(?:^|\0)PATH=([^\0]*)/.exec(readFileSync(`/proc/${pid}/environ`, 'utf8'))[1];
    expect(path.split(':').filter((folder) => existsSync(join(folder, 'node')))).toEqual([]);
  });

  const file = readStepFile(run, 2);
  const { data } = loggedRecords(run)[2];
  const card = panel.locator('.rollout > .token-card');
  await goToStep(panel, 2);
  await expect(panel.getByTestId('glance')).toContainText(
    `reward ${signed(data['critic/score/mean'])}`,
  );

  await test.step("an overlong response has the file's numbers", async () => {
    const count = file.rollouts.filter((r) => r.overlong).length;
    await panel.getByRole('button', { name: `Overlong ${count}` }).click();
    await expect(panel.getByTestId('counts')).toHaveText(
      `${count} of ${file.rollouts.length} rollouts`,
    );
    const item = panel.locator('[data-rollout]').first();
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
    await panel.getByRole('button', { name: `Overlong ${count}` }).click();
    await expect(panel.getByTestId('counts')).toContainText('128 trained');
    // Every rollout of a page arrives with its tokens, however many arrays that takes.
    await expect(panel.locator('[data-rollout]')).toHaveCount(64);
    await expect(panel.locator('.minimap')).toHaveCount(0);
  });

  await test.step("a clipped token has the file's numbers", async () => {
    await panel.getByRole('button', { name: 'Next clipped' }).click();
    const token = panel.locator('.token.selected.clipped');
    const t = Number(await token.getAttribute('data-token'));
    const index = Number(
      await panel.locator('[data-rollout]', { has: token }).getAttribute('data-rollout'),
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

    await openTab(panel, 'Clipping');
    const states = file.uses.flatMap((use) => tokenLosses(file, use).map(({ clip }) => clip));
    const [high, low, dual] = ['high', 'low', 'dual'].map(
      (state) => states.filter((s) => s === state).length,
    );
    await expect(panel.getByTestId('clip-counts')).toHaveText(
      `${high + low + dual} of ${states.length.toLocaleString('en-US')} tokens clipped (${high} high, ${low} low, ${dual} dual)`,
    );
    await expect
      .poll(() => numberIn(panel.getByTestId('fraction-low')))
      .toBeCloseTo(100 * data['actor/clipfrac_low'], 1);
  });

  await test.step('after a reload the same trainer is going, and the panel is where it was', async () => {
    await editor.reload();
    panel = await editor.webview('panel', 'long');
    await expect(panel.getByTestId('step')).toHaveText('step 2');
    await expect(panel.getByRole('tab', { name: 'Clipping' })).toHaveAttribute(
      'aria-selected',
      'true',
    );
    const reached = loggedRecords(run).at(-1).step;
    await panel.getByRole('button', { name: 'Live' }).click();
    await expect.poll(() => shownStep(panel)).toBeGreaterThan(reached);
    expect(trainerPid(run)).toBe(pid);
    await editor.showSideBar();
    await expect(editor.runRows).toHaveText([/long.*running \d+/]);
  });

  await test.step('stop, and replay from the first step to the last', async () => {
    await editor.command('Rollscope: Stop Run');
    await expect(panel.getByTestId('status')).toContainText('stopped');
    await expect.poll(() => editor.isTraining(run)).toBe(false);
    await expect(page.locator('.statusbar')).not.toContainText('100000');

    const last = loggedRecords(run).at(-1).step;
    await expect(panel.getByTestId('step')).toHaveText(`step ${last}`);
    await openTab(panel, 'Rollouts');
    const seen = await panel.getByTestId('step').evaluateHandle((label) => {
      const steps = new Set();
      const note = () => steps.add(Number(/\d+/.exec(label.textContent)[0]));
      new MutationObserver(note).observe(label, {
        characterData: true,
        childList: true,
        subtree: true,
      });
      return steps;
    });
    await editor.command('Rollscope: Replay Run');
    await editor.pick('long');
    for (const speed of ['1×', '2×']) await panel.getByRole('button', { name: speed }).click();
    await expect
      .poll(() => seen.evaluate((steps) => [...steps]))
      .toEqual(Array.from({ length: last + 1 }, (_, step) => step));
    await expect(panel.locator('.groups')).toHaveAttribute('data-step', String(last));
    const dashboard = await editor.webview('dashboard', 'long');
    await expect(dashboard.getByTestId('step')).toHaveText(`At step ${last}`);
  });
});

test('a killed trainer reads as interrupted, and resumes from the panel', async ({ editor }) => {
  putIdleConfig(editor, 'long.rollscope.jsonc');
  const { panel, run } = await startLongRun(editor);
  await until(() => loggedRecords(run).length > 3);
  process.kill(trainerPid(run), 'SIGKILL');
  await expect(panel.getByTestId('status')).toContainText('interrupted');
  await expect(editor.notification('ended early: it was ended by SIGKILL')).toBeVisible();
  const last = loggedRecords(run).at(-1).step;

  await panel.getByRole('button', { name: 'Resume' }).click();
  await expect.poll(() => shownStep(panel)).toBeGreaterThan(last + 1);
  await expect(panel.getByTestId('status')).toContainText('running');
  expect(readJson(join(run, 'attempts', '2', 'attempt.json')).first_step).toBeGreaterThan(2);
  await panel.getByRole('button', { name: 'Stop' }).click();
  await expect(panel.getByTestId('status')).toContainText('stopped');
});

test.describe('with all that VS Code comes with', () => {
  test.use({ allExtensions: true });

  test('a preset starts in an empty window, and its trainer still shows once a folder is open', async ({
    editor,
  }) => {
    await editor.open(null);
    await editor.command('Rollscope: Start Run');
    await editor.pick('DAPO');
    const panel = await editor.webview('panel', 'dapo-sums');
    await expect(panel.locator('.token').first()).toBeVisible();
    await expect(panel.locator('header')).toContainText('WebAssembly');

    // Held still, so that it cannot finish while the next window loads.
    const [run] = editor.runs();
    process.kill(trainerPid(run), 'SIGSTOP');
    await editor.open();
    await editor.showSideBar();
    await expect(editor.runRows).toHaveText([/dapo-sums.*running/]);
    process.kill(trainerPid(run), 'SIGCONT');
    await editor.command('Rollscope: Stop Run');
    await expect.poll(() => editor.isTraining(run)).toBe(false);
    expect(readJson(join(run, 'attempts', '1', 'attempt.json')).end.status).toBe('stopped');
  });
});

test('a bad config gets a message on its line, and starts nothing', async ({ editor, page }) => {
  put(
    join(editor.workspace, 'bad.rollscope.jsonc'),
    '{\n  "seed": 1,\n  "actor": { "clip_ratio_hihg": 0.3 }\n}\n',
  );
  await editor.open();
  await editor.openFile('bad.rollscope.jsonc');
  await page.locator('.codelens-decoration a', { hasText: 'Start Run' }).click();
  const message = 'Unknown key "actor.clip_ratio_hihg". Did you mean "actor.clip_ratio_high"?';
  await expect(
    editor.notification(`bad.rollscope.jsonc:3: ${message} Nothing was started.`),
  ).toBeVisible();
  await editor.command('Problems: Focus on Problems View');
  await expect(page.locator('.markers-panel .marker-message-line')).toHaveText([
    /Did you mean.*Ln 3, Col 14/,
  ]);
  expect(editor.runs()).toEqual([]);
});

test("a new config trains, and a clipped token leads to its setting's line", async ({
  editor,
  page,
}) => {
  await editor.open();
  await editor.command('Rollscope: New Run Config');
  await page.locator('.codelens-decoration a', { hasText: 'Start Run' }).click();
  const panel = await editor.webview('panel', 'dapo');
  await expect.poll(() => shownStep(panel)).toBeGreaterThan(0);
  await goToStep(panel, 1);
  await openTab(panel, 'Clipping');
  await panel.locator('.most-clipped button').first().click();
  const link = panel.getByRole('button', { name: /^actor\.clip_ratio_/ }).first();
  const key = (await link.innerText()).split('.')[1];
  await link.click();
  const lines = readFileSync(join(editor.workspace, 'dapo.rollscope.jsonc'), 'utf8').split('\n');
  await expect(page.locator('.statusbar')).toContainText(
    `Ln ${lines.findIndex((l) => l.includes(`"${key}"`)) + 1},`,
  );
});
