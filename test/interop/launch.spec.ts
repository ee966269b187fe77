// A real TRL run under torchrun, started from the palette and followed to its tokens.
import { expect } from '@playwright/test';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { INTEROP_PYTHON } from '../../scripts/python-tools';
import { goToStep, openTab } from '../support/panel';
import { test } from '../e2e/editor';
import { expectFigure } from '../support/figures';
import { view } from '../e2e/shoot';
import { put } from '../support/files';
import { readStepFile } from '../support/step-file';

/** A token that shows only a space has a dot. */
const TOOL_OUTPUT = '晴，二十度·🌤️';
const FETCH_TOKENIZER = `
import huggingface_hub, transformers
transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2")
print(huggingface_hub.constants.HF_HOME)
`;

/** On Linux, those whose command line names the workspace's script. */
const trainerProcesses = () =>
  (existsSync('/proc') ? readdirSync('/proc') : []).filter((pid) => {
    try {
      return /run_trl\.py.*endless/.test(readFileSync(`/proc/${pid}/cmdline`, 'utf8'));
    } catch {
      return false;
    }
  });

test('launch TRL from the palette, read its tokens and turns, and stop it', async ({
  editor,
  page,
  context,
}) => {
  const { workspace } = editor;
  // The editor has a home of its own, and none of this machine's variables.
  const cache = execFileSync(INTEROP_PYTHON, ['-c', FETCH_TOKENIZER]).toString().trim();
  const torchrun = 'torchrun --standalone --local-addr 127.0.0.1 --nproc-per-node 2';
  cpSync(join(__dirname, 'trainers'), workspace, { recursive: true });
  put(join(workspace, '.vscode', 'settings.json'), {
    'python.defaultInterpreterPath': INTEROP_PYTHON,
  });
  put(join(workspace, 'tools.rollscope.jsonc'), {
    command: `HF_HOME="${cache}" HF_HUB_OFFLINE=1 ${torchrun} run_trl.py output endless`,
  });
  put(join(workspace, 'cluster.rollscope.jsonc'), {
    command: 'echo "$ROLLSCOPE_JOB" > submitted',
    stop_command: 'echo "$ROLLSCOPE_JOB" > cancelled',
  });
  put(join(workspace, 'broken.rollscope.jsonc'), { command: 'python -c "import no_such_trainer"' });
  const start = async (name) => {
    await editor.command('Rollscope: Start Run');
    await editor.pick(`${name}.rollscope.jsonc`);
    return editor.webview('panel', name);
  };

  await editor.open();
  const panel = await start('tools');
  const [run] = editor.runs();
  await expect(panel.locator('.groups')).toBeVisible({ timeout: 200_000 });
  await expect(panel.locator('header')).toContainText('TRL 1.20');
  await expect(panel.getByTestId('counts')).toContainText('12 rollouts');
  expect(trainerProcesses().length).toBeGreaterThanOrEqual(process.platform === 'linux' ? 3 : 0);

  await test.step('Stop ends every process, and the run reads as stopped', async () => {
    await panel.getByRole('button', { name: 'Stop' }).click();
    await expect(panel.locator('header')).toContainText('stopped');
    expect(trainerProcesses()).toEqual([]);
  });

  await goToStep(panel, 1);
  const item = panel.locator('[data-rollout="1"]');
  const card = item.locator('.token-card');

  await test.step("a character that is split over tokens shows whole, and the tool's turn is masked", async () => {
    const turns = item.locator('.response .turn');
    await expect(turns.locator('summary')).toHaveText([/^assistant/, /^tool/, /^assistant/]);
    // Which tokens have a clip mark depends on the draw.
    const unmarked = async () => (await turns.nth(0).textContent()).replace(/[▲▼◆]/g, '');
    await expect.poll(unmarked).toContain('我查一下·🔍');
    await expect(turns.nth(1)).toContainText(TOOL_OUTPUT);
    await expect(turns.nth(1).locator('.token:not(.masked)')).toHaveCount(0);
    await expect(turns.nth(0).locator('.token.masked')).toHaveCount(0);
    expect(await turns.nth(0).innerText()).not.toContain('�');

    await turns.nth(1).locator('.token', { hasText: '晴' }).click();
    await expect(card).toContainText('This token is masked');
    const emoji = turns.nth(0).locator('.token', { hasText: '🔍' });
    await emoji.click();
    const logged = readStepFile(run, 1).rollouts[1];
    await expectFigure(
      card,
      'probability',
      Math.exp(logged.oldLogProbs[Number(await emoji.getAttribute('data-token'))]),
    );
    await expect(card.locator('.pass')).toHaveCount(2);
    await page.screenshot(view('recorded-tokens'));
  });

  await test.step("a later update shows its batch, with TRL's figures and TRL's name for the bound", async () => {
    await panel.getByRole('button', { name: 'Next clipped' }).click();
    await expect(
      panel
        .locator('.rollout > .token-card')
        .getByText(/^epsilon(_high)?$/)
        .first(),
    ).toBeVisible();
    await openTab(panel, 'Clipping');
    await panel.getByRole('slider', { name: 'Step' }).fill('3');
    await expect(panel.getByRole('heading', { name: 'Steps 1–4' })).toBeVisible();
    await panel.getByRole('button', { name: 'What if' }).click();
    await expect(panel.getByTestId('agreement')).toContainText('Recomputed metrics match the log');
    await page.screenshot(view('recorded-clipping'));
  });

  await test.step('a job that is only submitted waits, and has a stop command', async () => {
    const waiting = await start('cluster');
    await expect(waiting.locator('header')).toContainText('queued');
    await page.screenshot(view('recorded-queued'));
    await waiting.getByRole('button', { name: 'Stop' }).click();
    await page.getByRole('button', { name: 'Stop Job' }).click();
    await expect(waiting.locator('header')).toContainText('stopped');
    const job = (name) => readFileSync(join(workspace, name), 'utf8');
    await expect(() => expect(job('cancelled')).toBe(job('submitted'))).toPass();
  });

  await test.step("a script that fails shows Python's error", async () => {
    await expect((await start('broken')).locator('header')).toContainText(
      "No module named 'no_such_trainer'",
    );
  });

  await test.step('the lines to add are copied, and the package is where the message says', async () => {
    await context.grantPermissions(['clipboard-read', 'clipboard-write']);
    const copied = () => page.evaluate(() => navigator.clipboard.readText());
    await editor.command('Rollscope: Copy Recording Code');
    await editor.pick('TRL');
    await expect.poll(copied).toContain('rollscope.attach(trainer)');
    await page.getByRole('button', { name: 'Copy Install Command' }).click();
    await expect.poll(copied).toMatch(/^pip install "/);
    expect(existsSync(join((await copied()).split('"')[1], 'pyproject.toml'))).toBe(true);
  });
});
