// Python and TypeScript each read what the other wrote, and the package installs.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { VSIX } from '../../scripts/script';
import { openRun } from '../../src/logs/open';
import { cliJson, scratch, trained } from '../support/cli';
import { ROOT } from '../support/files';
import { python } from './support';

const READ = `
import json, sys, rollscope
run = rollscope.open_run(sys.argv[1])
step = run.step(1)
for rollout in step.rollouts:
    rollout["text"] = run.spell(rollout["ids"])
found = dict(metrics=run.metrics(), steps=run.steps(), config=run.config, **vars(step))
print(json.dumps(found, default=lambda array: array.tolist()))
`;

test.each(['dapo', 'dpo'])("Python reads a %s run of Rollscope's own trainer", async (preset) => {
  const folder = await trained(preset, 2);
  const found = JSON.parse((await python(['-c', READ, folder])).stdout);
  const run = await openRun(folder);
  expect(found.config).toEqual(run.info.config);
  expect(found.steps).toEqual(Object.fromEntries(run.rolloutSteps()));
  for (const [name, { step, value }] of run.metrics.series)
    expect(found.metrics[name], name).toEqual(
      Object.fromEntries(step.map((at, i) => [at, value[i]])),
    );

  const step = await run.readStep(1, 'train');
  expect(found.micro_batches).toEqual(step.microBatches);
  expect(found.rollouts).toHaveLength(step.rollouts.length);
  for (const { index, group, reward, unused, side } of step.rollouts) {
    const { ids, signals } = step.tokens(index);
    const { prompt, response } = step.text(index);
    expect(found.rollouts[index]).toMatchObject({
      group,
      reward,
      unused,
      prompt,
      response,
      ...(side && { side }),
      ids: [...ids],
      text: step.spell(ids).text,
      signals: Object.fromEntries(
        Object.entries(signals).map(([name, values]) => [name, [...values]]),
      ),
      uses: step
        .uses(index)
        .map(({ micro_batch, log_prob }) => ({ micro_batch, log_prob: [...log_prob] })),
    });
  }
});

const WRITE = `
import math, sys
from rollscope import *
recorders = [Recorder(sys.argv[1], name="mine", tokenizer=["a", "好", "\\n"], writer=i, writers=2) for i in (0, 1)]
for writer, recorder in enumerate(recorders):
    rollouts = Rollouts(
        group=["g"], prompt=["Say 好"], ids=[[1, 0, 2]], mask=[[1, 0, 1]], reward=[writer], advantage=[writer - 0.5],
        turns=[[("assistant", 0), ("tool", 1)]], signals={"old_log_prob": [[-1, -1, -1]], "mine": [[1, 2, 3]]},
        reward_parts={"format": [math.nan]}, ground_truth=[{"n": 1}], truncated=[writer],
    )
    recorder.record(1, rollouts, [MicroBatch(rollouts=[0], log_probs=[[-0.5, 0, -2]], denominator=4)])
recorders[0].log(1, {"reward": 0.5, "loss": -math.inf})
for recorder in reversed(recorders):
    recorder.close()
`;

test('TypeScript reads what two Python writers wrote, and a late file makes the step whole', async () => {
  const folder = join(scratch(), 'a run 运行');
  await python(['-c', WRITE, folder]);
  const { rollouts } = await cliJson(['rollouts', folder, '--tokens']);
  expect(rollouts[1]).toMatchObject({
    group: 'g',
    prompt: 'Say 好',
    response: '好a\n',
    reward: 1,
    truncated: true,
    reward_parts: { format: 'NaN' },
    ground_truth: { n: 1 },
    tokens: { text: ['好', 'a', '\n'], reward: [0, 0, 1], advantage: [0.5, 0.5, 0.5] },
  });
  expect(rollouts.map(({ tokens }) => tokens.passes[0].clip)).toEqual([
    ['none', 'none', 'low'],
    ['high', 'none', 'none'],
  ]);
  expect((await cliJson(['metrics', folder])).series.loss.value).toEqual(['-Infinity']);
  const { reproduced } = await cliJson(['whatif', folder, '--step', '1']);
  const loss = (0.5 * (Math.exp(0.5) + 0.8) - 0.5 * (1.2 + Math.exp(-1))) / 4;
  expect(reproduced).toMatchObject({ loss: expect.closeTo(loss, 7), reward: 0.5 });

  const late = join(folder, 'attempts/1/steps/000001.train.1.safetensors');
  renameSync(late, `${late}.away`);
  const run = await openRun(folder);
  expect((await run.readStep(1, 'train')).notices).toEqual([
    'Step 1 is partial: it has 1 of 2 files.',
  ]);
  const { revision } = run;
  renameSync(`${late}.away`, late);
  await run.refresh();
  expect(run.revision).toBeGreaterThan(revision);
  expect((await run.readStep(1, 'train')).notices).toEqual([]);
});

const SOURCES = {
  async 'the VSIX'(folder) {
    await python(['-m', 'zipfile', '--extract', VSIX, folder]);
    return join(folder, 'extension', 'python');
  },
  'a git URL'(folder) {
    cpSync(join(ROOT, 'python'), join(folder, 'python'), { recursive: true });
    const identity = ['-c', 'user.name=tests', '-c', 'user.email=tests@localhost'];
    for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Add']])
      execFileSync('git', args, { cwd: folder, stdio: 'ignore' });
    return `git+${pathToFileURL(folder).href}#subdirectory=python`;
  },
};

test.each(Object.keys(SOURCES))(
  'pip installs the package from %s, with only NumPy and safetensors',
  async (name) => {
    const target = scratch();
    await python([
      '-m',
      'pip',
      'install',
      '--no-compile',
      '--target',
      target,
      await SOURCES[name](scratch()),
    ]);
    const installed = readdirSync(target).flatMap(
      (entry) => /^(\w+)-.*dist-info$/.exec(entry)?.[1] ?? [],
    );
    expect(installed).toEqual(['numpy', 'rollscope', 'safetensors']);
    expect(existsSync(join(target, 'rollscope', 'py.typed'))).toBe(true);
    // With no site-packages, PyTorch is out of reach.
    await python(['-S', '-c', WRITE, 'run'], { cwd: target });
    expect((await openRun(join(target, 'run'))).info).toMatchObject({
      name: 'mine',
      status: 'finished',
    });
  },
);
