import { describe, expect, test } from 'vitest';
import { describeSeries } from '../../../src/analysis/overview';
import { openRun } from '../../../src/logs/open';
import { parsePython } from '../../../src/platform/python-literals';
import { range, RAY, verlConfig, verlLine, verlLines, verlValues } from '../../support/logs';
import { fileOf, metricsOf } from '../../support/reading';

const read = (text) => metricsOf(fileOf(text));
const lastValues = ({ series }) =>
  Object.fromEntries(Object.entries(series).map(([name, { value }]) => [name, value.at(-1)]));

describe('verl', () => {
  test.each([
    ['a/b:np.float64(0.5) - c:np.int32(2) - d:1e-06', { 'a/b': 0.5, c: 2, d: 1e-6 }],
    ['a/b:nan - c:-inf - d:True - e:None', { 'a/b': NaN, c: -Infinity }],
    ["a/b:tensor(0.25, device='cuda:0') - c:3", { 'a/b': 0.25, c: 3 }],
    [
      'actor/lr(1e-4):0.010 - val-core/a b.c/acc/mean@1:-1.0',
      { 'actor/lr(1e-4)': 0.01, 'val-core/a b.c/acc/mean@1': -1 },
    ],
    ['a/b:1.5\x1b[32m [repeated 7x across cluster]\x1b[0m', { 'a/b': 1.5 }],
    ['a/b:1.5\x1b[36m(WorkerDict pid=9, ip=192.0.2.1)\x1b[0m saved - at:3', { 'a/b': 1.5 }],
    ['a/b:1.5Training Progress:  10%|█ | 1/10 [00:01<00:09]', { 'a/b': 1.5 }],
    [
      `a/b:1 - c/d:0.12\n(WorkerDict pid=9) noise\n${RAY}34 - e/f:5`,
      { 'a/b': 1, 'c/d': 0.1234, 'e/f': 5 },
    ],
  ])('%s', async (line, values) => {
    const result = await read(`${RAY}step:7 - ${line}\n`);
    expect([lastValues(result), result.records, result.notices]).toEqual([values, 1, []]);
  });

  test('records that are glued together, or follow a progress bar, are each found', async () => {
    const { series } = await read(
      `\r 10%|█| 1/10 [00:01<00:09]step:1 - a/b:1step:2 - a/b:2\rstep:2 - val/c:3\ntiming_s/step:9 - x/y:1\n`,
    );
    expect(series).toEqual({
      'a/b': { step: [1, 2], value: [1, 2] },
      'val/c': { step: [2], value: [3] },
    });
  });

  test('a value that runs into other digits is left out, with a notice', async () => {
    const result = await read('step:1 - a/b:1 - c/d:0.52026-01-01 10:00 INFO\n');
    expect([lastValues(result), result.notices]).toEqual([
      { 'a/b': 1 },
      [expect.stringContaining('line 1')],
    ]);
  });

  test('a torn last line gives no value, and says so', async () => {
    const { series, notices } = await read(verlLines(1, 2) + verlLines(3, 3).slice(0, 80));
    expect([series['critic/score/mean'].step, notices]).toEqual([
      [1, 2],
      [expect.stringContaining('line 3 is cut short')],
    ]);
  });

  test('the config is gathered around other output, and across lines that Ray broke', async () => {
    const text = verlConfig('my run')
      .replace("'n': 8", `'n': \n(raylet) bash: a warning\n${RAY}8`)
      .replace("my run',\n", `my\n${RAY} run',\n${RAY}No module named x\n`);
    const { info } = await openRun(fileOf(text, 'train.log'));
    expect(info).toMatchObject({
      name: 'my run',
      origin: 'log',
      config: { actor_rollout_ref: { rollout: { n: 8 } } },
    });
  });

  test("a resume in one file supersedes from its first training step, and its validation costs the checkpoint's step nothing", async () => {
    const path = fileOf(
      verlLines(1, 8) + verlLine(5, { 'val-core/x/acc/mean@1': 0.5 }) + verlLines(6, 7, 1),
    );
    const { metrics, info } = await openRun(path);
    const rewards = (steps, variant) =>
      steps.map((step) => verlValues(step, variant)['critic/score/mean']);
    expect(metrics.series.get('critic/score/mean').value).toEqual([
      ...rewards(range(1, 5)),
      ...rewards([6, 7], 1),
    ]);
    expect(metrics.superseded.get('critic/score/mean')).toEqual([
      { step: [6, 7, 8], value: rewards([6, 7, 8]) },
    ]);
    expect([metrics.repeatedSteps(), info.attemptStarts]).toEqual([
      [6, 7],
      [1, 6],
    ]);
  });

  test('a line that is printed again later is no new attempt', async () => {
    expect(
      (await read(verlLines(1, 3) + verlLines(2, 2) + verlLines(4, 4))).series['actor/entropy']
        .step,
    ).toEqual([1, 2, 3, 4]);
  });

  const TRACEBACK =
    'Traceback (most recent call last):\n  File "x.py", line 1\nRuntimeError: CUDA out of memory\n';
  test.each([
    ['ends the log', TRACEBACK, 'failed'],
    ['is followed by more steps', TRACEBACK + verlLines(3, 3), 'unknown'],
    ["is a worker's", TRACEBACK.replace(/^(?=.)/gm, RAY), 'unknown'],
    ['is followed by a bar that advances', ` 2%|█| 2/99 [\n${TRACEBACK} 3%|█| 3/99 [\n`, 'unknown'],
    [
      'is followed by a bar that stands still',
      ` 2%|█| 2/99 [\n${TRACEBACK} 2%|█| 2/99 [\n`,
      'failed',
    ],
    ["begins on the bar's line", ` 2%|█| 2/99 [00:01<00:09]${TRACEBACK}`, 'failed'],
    ['was ignored', `Exception ignored in: <function>\n${TRACEBACK}`, 'unknown'],
    [
      'follows the end of training',
      `${RAY}("Final validation metrics: {}")\n${TRACEBACK}`,
      'finished',
    ],
  ])('a traceback that %s', async (_, text, status) => {
    expect((await read(verlLines(1, 2) + text)).status).toBe(status);
  });
});

test.each([
  ['slurmstepd: error: *** JOB 5 ON n1 CANCELLED AT 2026-01-01 DUE TO TIME LIMIT ***\n', 'failed'],
  ["Job 'raysubmit_x' succeeded\n", 'finished'],
  [
    `slurmstepd: error: *** JOB 5 ON n1 CANCELLED AT 2026-01-01 DUE TO PREEMPTION ***\n${verlLines(3, 3)}`,
    'unknown',
  ],
])("the scheduler's %j", async (text, status) =>
  expect((await read(verlLines(1, 2) + text)).status).toBe(status),
);

describe('TRL', () => {
  const bar = (step, total = 100) => `\r ${step}%|█ | ${step}/${total} [00:01<00:09,  1.0it/s]`;
  const dict = (loss) => `{'loss': ${loss}, 'grad_norm': 1.0, 'epoch': 0.1}\n`;
  const record = (step, loss = step, total) =>
    `${bar(step, total)}\r   \r${dict(loss)}${bar(step, total)}`;

  test('a record that is printed twice counts once', async () => {
    const { series } = await read(
      [10, 20].map((step) => `${record(step)}\nINFO ${dict(step)}`).join(''),
    );
    expect(series.loss).toEqual({ step: [10, 20], value: [10, 20] });
  });

  test('PPO logs a step before its bar shows it', async () => {
    const text = [0, 1]
      .map((done) => `${bar(done)}\r{'eps': 3, 'objective/kl': 4.5}\n${bar(done)}`)
      .join('');
    expect((await read(text)).series.eps.step).toEqual([1, 2]);
  });

  test('a labelled bar, such as that of generation, does not give the step', async () => {
    const { series } = await read(
      `${bar(5)}\rProcessed prompts: 100%|█| 8/8 [00:01<00:00]\n${dict('nan')}`,
    );
    expect(series.loss).toEqual({ step: [5], value: [NaN] });
  });

  test('records that arrive in a lump, long after their bars, are numbered, with a notice', async () => {
    const { series, notices } = await read(
      `${bar(10)}${bar(20)}${bar(30)}${dict(1)}${dict(2)}${dict(3)}`,
    );
    expect([series.loss.step, notices]).toEqual([
      [1, 2, 3],
      [expect.stringContaining('numbered from 1')],
    ]);
  });

  test.each([100, 200])('a resume in one file, up to %d steps, supersedes', async (total) => {
    const first = [10, 20, 30].map((step) => record(step)).join('');
    const { series, repeated_steps } = await read(
      `${first}\n${bar(0, total)}${record(20, 2, total)}${record(30, 3, total)}`,
    );
    expect([series.loss, repeated_steps]).toEqual([
      { step: [10, 20, 30], value: [10, 2, 3] },
      [20, 30],
    ]);
  });

  test("PPO's records are read, and its false friends are marked", async () => {
    const path = fileOf(
      "{'eps': 3, 'objective/kl': 4.5, 'objective/scores': 0.5, 'val/ratio': 1.0, 'policy/clipfrac_avg': 0.01}\n",
    );
    const series = Object.fromEntries(
      describeSeries(await openRun(path)).map((info) => [info.name, info]),
    );
    expect(series['objective/scores'].concept).toBe('reward');
    expect(series['objective/kl'].caution).toContain('A sum over each response');
    expect(series['val/ratio'].caution).toContain('not of validation');
  });
});

test("OpenRLHF's records are read, with their own meanings", async () => {
  const prefix = '\x1b[36m(PPOTrainer pid=7)\x1b[0m INFO 05-01 10:00:00 ppo_trainer.py:500] ✨ ';
  const line = (step) =>
    `${prefix}Global step ${step}: {'policy_loss': -0.1, 'ppo_clip_ratio': 0.01, 'reward': 0.${step}, 'response_clip_ratio': 0.3, 'generated_samples': ['a } b', 1.0]}\n`;
  const run = await openRun(fileOf(line(1) + line(2).slice(0, 120) + '\n' + line(3)));
  expect(run.info).toMatchObject({
    format: 'openrlhf-console',
    notices: [expect.stringContaining('line 2 is not a whole record')],
  });
  expect(run.metrics.series.get('reward')).toEqual({ step: [1, 3], value: [0.1, 0.3] });
  expect(describeSeries(run).map(({ name, concept }) => `${name} ${concept}`)).toEqual([
    'reward reward',
    'ppo_clip_ratio clip-fraction',
    'policy_loss loss',
    'response_clip_ratio truncated',
  ]);
});

test.each([
  [
    `{'a': (1, None), "it's": {'b': [True, -inf]}} and more`,
    { a: [1, null], "it's": { b: [true, -Infinity] } },
  ],
  [
    "{'a': 'one '\n 'two\\n\\xe9', 'b': <Mode.X: 1>, 'c': np.float32(1e-3), 'd': {}}",
    { a: 'one two\né', b: '<Mode.X: 1>', c: 0.001, d: {} },
  ],
  ["{'a': 1, 'b'", undefined],
  ['['.repeat(100_000), undefined],
])('Python values are parsed (%#)', (text, value) => expect(parsePython(text)).toEqual(value));
