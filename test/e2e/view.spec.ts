// Looking through runs that are already there.

import { expect } from '@playwright/test';
import { rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { rolloutOf, startAttempt, stepOf } from '../support/runs';
import { choose, goToStep, openTab, shownStep } from '../support/panel';
import { test } from './editor';

test('the example run leads from a curve to a step to a token, by mouse and by keyboard', async ({
  editor,
  page,
}) => {
  await editor.open(null);
  await editor.command('Rollscope: Open Example Run');
  const panel = await editor.webview('panel');
  await openTab(panel, 'Curves');
  const chart = panel.locator('[data-series="critic/score/mean"] canvas');
  const { x, y, width, height } = await chart.boundingBox();
  // The axis takes 46 px on the left and about 10 on the right, and the run has 20 steps.
  const atStep = (step) => [x + 46 + ((width - 56) * step) / 20, y + height / 2];

  await page.mouse.click(...atStep(5));
  await expect(panel.getByTestId('step')).toHaveText('step 5');
  await page.mouse.down();
  await page.mouse.move(...atStep(15), { steps: 5 });
  await page.mouse.up();
  await panel.getByRole('button', { name: 'Reset zoom' }).click();
  await page.mouse.move(...atStep(3), { steps: 3 });
  await expect(panel.locator('[data-series="actor/entropy"]')).toContainText('step 3');
  await page.mouse.dblclick(...atStep(3));
  await expect(panel.locator('.groups')).toHaveAttribute('data-step', '3');

  await panel.locator('.batch-map canvas').click({ position: { x: 5, y: 5 } });
  await expect(panel.locator('[data-rollout]').first().locator('.token-card')).toContainText(
    'token 1 of',
  );
  await page.keyboard.press('ArrowRight');
  await expect(panel.locator('.rollout > .token-card')).toContainText('token 2 of');
  await page.keyboard.press('Escape');
  await expect(panel.locator('.rollout > .token-card')).toHaveCount(0);
  await page.keyboard.press('ArrowRight');
  await expect(panel.locator('.groups')).toHaveAttribute('data-step', '4');
  await page.keyboard.press('Space');
  await expect.poll(() => shownStep(panel)).toBeGreaterThan(5);

  // Pause is pressed just as the next step is due, and the frame after it is late.
  const paused = await panel.getByRole('slider', { name: 'Step' }).evaluate(async (slider) => {
    const wait = (ms) => new Promise((wake) => setTimeout(wake, ms));
    await wait(200);
    const [step, end] = [slider.valueAsNumber, performance.now() + 700];
    while (performance.now() < end);
    const { requestAnimationFrame } = globalThis;
    globalThis.requestAnimationFrame = (draw) => setTimeout(requestAnimationFrame, 100, draw);
    slider.dispatchEvent(new KeyboardEvent('keydown', { key: ' ', bubbles: true }));
    await wait(200);
    Object.assign(globalThis, { requestAnimationFrame });
    return step;
  });
  expect(await shownStep(panel)).toBe(paused);

  await goToStep(panel, 10);
  for (const order of ['Longest', 'Trained first']) await choose(panel, 'Order of groups', order);
  await choose(panel, 'Rollouts', 'Held-out');
  await expect(panel.getByTestId('counts')).toHaveText('256 rollouts, held-out, step 10');

  // What if is pressed while the last step's rollouts are still in view.
  await choose(panel, 'Rollouts', 'Training');
  await goToStep(panel, 10);
  await panel.getByRole('button', { name: 'What if' }).evaluate((chip) => {
    const slider = chip.ownerDocument.querySelector('.scrubber');
    slider.value = '12';
    slider.dispatchEvent(new Event('input', { bubbles: true }));
    chip.click();
  });
  await expect(panel.getByTestId('agreement')).toBeVisible();
  expect(await shownStep(panel)).toBe(12);
});

test.describe('in an untrusted workspace', () => {
  test.use({ trustPrompt: true });

  test('odd runs can be viewed, their text stays text, and nothing can be started', async ({
    editor,
    page,
  }) => {
    const html = '<img src=x onerror="document.title=1"> [go](command:workbench.action.quit) 答';
    const folder = join(editor.workspace, '.rollscope', 'runs', '实验 1');
    const writer = startAttempt(folder, { name: '<b>odd</b> $(bug)' });
    const long = 'A line of thought.\n'.repeat(1000);
    const turns = [
      { role: 'assistant', start: 0 },
      { role: 'tool', start: 4 },
    ];
    const whole = (text) => new Uint8Array(Buffer.byteLength(text) + 1).fill(1);
    const rollouts = [
      rolloutOf(html, { prompt: html, reward: NaN, mask: whole(html) }),
      rolloutOf('call42', { turns, mask: Uint8Array.of(1, 1, 1, 1, 0, 0, 1) }),
      rolloutOf(long, { ratios: { 15_000: 2 }, mask: whole(long) }),
    ];
    for (const step of [1, 2]) {
      writer.writeStep(stepOf(step, rollouts));
      writer.writeMetrics(step, { 'critic/score/mean': NaN, [html]: step });
    }
    writer.end('finished');
    truncateSync(join(writer.folder, 'steps', '000001.train.0.safetensors'), 100);

    await editor.open();
    await page.getByRole('button', { name: "No, I don't trust the authors" }).click();
    await editor.showSideBar();
    await editor.runRows.filter({ hasText: '<b>odd</b>' }).click();
    const panel = await editor.webview('panel', '<b>odd</b> $(bug)');

    await expect(panel.locator('[data-rollout="0"] .response')).toContainText(
      html.replaceAll(' ', '·'),
    );
    await expect(panel.locator('.prompt')).toHaveText(html);
    await expect(panel.locator('[data-rollout="0"]').getByTestId('reward')).toContainText(
      'reward NaN',
    );
    await expect(panel.locator('[data-rollout="1"] .turn > summary')).toHaveText([
      'assistant 4 tokens',
      'tool 3 tokens',
    ]);
    await expect(panel.locator('.token.masked')).toHaveText(['4', '2']);
    await panel.getByRole('button', { name: 'Next clipped' }).click();
    await expect(panel.locator('.token.selected[data-token="15000"]')).toBeInViewport();
    await expect(panel.locator('.rollout > .token-card')).toBeInViewport({ ratio: 0.95 });
    await page.keyboard.press('Escape');
    await expect(panel.locator('.rollout > .token-card')).toHaveCount(0);
    await expect(panel.locator('[data-rollout="2"] .minimap')).toBeVisible();
    await expect(panel.locator('#rollscope-panel :is(img, b, a)')).toHaveCount(0);

    await panel.getByRole('button', { name: 'Previous step' }).click();
    await expect(panel.getByRole('alert')).toContainText(
      '000001.train.0.safetensors: the file is cut short',
    );
    await openTab(panel, 'Curves');
    await expect(panel.locator('.card h3')).toHaveText(['Reward', html]);
    await expect(panel.locator('.card .reading')).toHaveText(['NaN', '1']);

    await editor.command('Rollscope: Re-score Rollouts');
    await expect(
      editor.notification('Running a reward function needs a trusted workspace'),
    ).toBeVisible();
    await editor.command('Rollscope: Start Run');
    await expect(editor.notification('Training needs a trusted workspace')).toBeVisible();

    rmSync(folder, { recursive: true });
    await expect(panel.getByRole('alert')).toContainText('no such file or folder');
  });
});
