// Making a config, and going from a run back to its lines.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../src/platform/programs';
import { cliJson } from '../support/cli';
import { put, until } from '../support/files';
import { truncatingVerlLog } from '../support/logs';
import { project } from '../support/projects';
import { openWindow } from '../support/window';

const python = findProgram('python3', 'python');
const lineOf = (path, text) =>
  readFileSync(path, 'utf8')
    .split('\n')
    .findIndex((line) => line.includes(text)) + 1;

test("a new config trains, and its run's panel leads to a setting's line", async () => {
  const window = openWindow();
  await window.run('newRunConfig');
  const config = window.shown.path;
  expect(config).toBe(join(window.folder, 'dapo.rollscope.jsonc'));
  await window.run('startRun', config);
  const page = window.page();
  await until(() => page.events.runs.entries[0].summary.lastStep >= 0);
  expect(page.events.linked.linked).toBe(true);
  page.send('revealSetting', { key: 'actor.clip_ratio_high' });
  expect(await until(() => window.shown.line)).toBe(lineOf(config, '"clip_ratio_high"'));
});

test.runIf(python)(
  "a scaffolded Python reward runs in the workspace's interpreter, and its fault leads to its line",
  async () => {
    const window = openWindow();
    const interpreter = join(window.folder, 'python');
    writeFileSync(interpreter, `#!/bin/sh\nCHOSEN=yes exec "${python}" "$@"\n`, { mode: 0o755 });
    window.settings['python.defaultInterpreterPath'] = interpreter;
    window.picks = ['GRPO', 'Python'];
    await window.run('newRunConfigFromPreset');

    const reward = join(window.folder, 'grpo-reward.py');
    const working = readFileSync(reward, 'utf8').replace('def compute_score', 'def working');
    put(
      reward,
      `${working}\ndef compute_score(**given):\n    working(**given)\n    return {}[__import__("os").environ["CHOSEN"]]\n`,
    );
    const line = lineOf(reward, 'CHOSEN');
    window.answers = ['Go to Line'];
    await window.run('startRun', window.shown.path);
    expect(await until(() => window.errors[0])).toMatch(
      new RegExp(`grpo-reward.py:${line}: compute_score failed.*KeyError: 'yes'`),
    );
    await until(() => window.shown.path === reward);
    expect(window.shown.line).toBe(line);
  },
);

test("what-if's setting is written to the run's config, whose comments stay", async () => {
  const { folder, config, run } = project();
  put(config, `// Kept.\n${readFileSync(config, 'utf8')}`);
  await cliJson(['train', config, '--out', run]);
  const window = openWindow(folder);
  await window.showsRow(/finished/);
  await window.run('openRun', run);
  window.page().send('applyChanges', { changes: { clip_ratio_high: 0.02 } });
  await until(() => window.shown);
  expect(readFileSync(config, 'utf8')).toMatch(/Kept[^]*"clip_ratio_high": 0.02/);
});

test("a finding in verl's log goes to its line in the launch script", async () => {
  const window = openWindow();
  const log = put(join(window.folder, 'verl.log'), truncatingVerlLog());
  const script = join(window.folder, 'launch.sh');
  put(
    script,
    'python3 -m verl.trainer.main_ppo \\\n  data.max_prompt_length=512 \\\n  data.max_response_length=256\n',
  );
  await window.showsRow(/⚠/);
  await window.run('openRun', log);
  const page = window.page();
  window.picks = [script];
  page.send('act', { action: 'linkLaunchScript' });
  await until(() => page.events.linked.linked);
  const { findings } = page.events.runs.entries[0].summary;
  page.send('revealSetting', { key: findings.find(({ id }) => id === 'truncation').remedy.key });
  expect(await until(() => window.shown)).toEqual({ path: script, line: 3 });
  const problems = await until(() => window.diagnostics.get('rollscope-findings').get(script));
  expect(problems.find(({ code }) => code.value === 'truncation').range.start.line).toBe(2);
});
