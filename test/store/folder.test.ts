import { spawnSync } from 'node:child_process';
import {
  appendFileSync,
  existsSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openRun } from '../../src/logs/open';
import { Liveness, localWriterPid } from '../../src/store/heartbeat';
import { runFolderName } from '../../src/store/layout';
import { reserveRunFolder } from '../../src/store/runs-folder';
import { stopRun } from '../../src/store/stop';
import { scratch } from '../support/cli';
import { put, readJson } from '../support/files';
import { MICRO_BATCH, rolloutOf, runWith, startAttempt, stepOf } from '../support/runs';

const inAttempt = (run, ...parts) => join(run, 'attempts', '1', ...parts);
const firstStepFile = (run) => inAttempt(run, 'steps', '000001.train.0.safetensors');
const line = (step, data) => `${JSON.stringify({ step, data })}\n`;
const change = (path, fields) => put(path, { ...readJson(path), ...fields });
const firstStep = async (run) => (await openRun(run)).readStep(1, 'train');

describe('metrics', () => {
  test('NaN and the infinities survive, and lines of one step merge', async () => {
    const run = scratch();
    const writer = startAttempt(run);
    writer.writeMetrics(1, { a: NaN, b: Infinity });
    writer.writeMetrics(1, { c: -Infinity, b: 2 });
    appendFileSync(
      inAttempt(run, 'metrics.jsonl'),
      '{"step": 2, "data": {"a": NaN, "NaN b": -Infinity, "note": "x"}}\n',
    );
    expect(Object.fromEntries((await openRun(run)).metrics.series)).toEqual({
      a: { step: [1, 2], value: [NaN, NaN] },
      b: { step: [1], value: [2] },
      c: { step: [1], value: [-Infinity] },
      'NaN b': { step: [2], value: [-Infinity] },
    });
  });

  test('a file that grows a byte at a time never gives a wrong value or a notice', async () => {
    const folder = scratch();
    startAttempt(folder);
    const run = await openRun(folder);
    for (const byte of Buffer.from(
      line(1, { 奖励: 0.125 }).replace('\n', '\r\n') + line(2, { 奖励: 1234 }),
    )) {
      appendFileSync(inAttempt(folder, 'metrics.jsonl'), Uint8Array.of(byte));
      await run.refresh();
      const values = run.metrics.series.get('奖励')?.value ?? [];
      expect(values).toEqual([0.125, 1234].slice(0, values.length));
      expect(run.info.notices).toEqual([]);
    }
    expect([run.metrics.records, run.metrics.series.get('奖励').step]).toEqual([2, [1, 2]]);
  });

  test('a damaged line costs that line, with a notice', async () => {
    const run = scratch();
    startAttempt(run).end('stopped');
    const path = put(
      inAttempt(run, 'metrics.jsonl'),
      `${line(1, { a: 1 })}{"step":\n${line(3, { a: 3 })}{"step":4,"da`,
    );
    const { metrics, info } = await openRun(run);
    expect(metrics.series.get('a').step).toEqual([1, 3]);
    expect(info.notices).toEqual([
      `${path}: line 2 is not JSON and was skipped.`,
      `${path}: line 4 is cut short and was skipped.`,
    ]);
  });

  test('a file that is replaced is read afresh', async () => {
    const folder = scratch();
    startAttempt(folder);
    put(inAttempt(folder, 'metrics.jsonl'), line(1, { a: 1 }));
    const run = await openRun(folder);
    put(inAttempt(folder, 'metrics.jsonl'), line(1, { b: 5 }) + line(2, { b: 6 }));
    await run.refresh();
    expect(Object.fromEntries(run.metrics.series)).toEqual({ b: { step: [1, 2], value: [5, 6] } });
  });
});

test('a later attempt supersedes the earlier from its first step on, in an open run too', async () => {
  const folder = scratch();
  const write = (writer, steps, reward) => {
    for (const step of steps) {
      writer.writeStep(stepOf(step, [rolloutOf('x', { reward })]));
      writer.writeMetrics(step, { reward });
    }
  };
  write(startAttempt(folder), [1, 2, 3, 4], 1);
  const run = await openRun(folder);
  write(startAttempt(folder, { number: 2, first_step: 3 }), [3], 2);
  await run.refresh();
  expect(run.metrics.series.get('reward')).toEqual({ step: [1, 2, 3], value: [1, 1, 2] });
  expect([run.metrics.records, run.metrics.repeatedSteps()]).toEqual([5, [3]]);
  expect(run.rolloutSteps().get('train')).toEqual([1, 2, 3]);
  expect((await run.readStep(3, 'train')).rollouts[0].reward).toBe(2);
});

describe('step files', () => {
  test('every field comes back', async () => {
    const texts = {
      prompt_id: 'p',
      prompt: '\ufeffé',
      data_source: 'd',
      ground_truth: { n: [1] },
      extra_info: 'x',
    };
    const facts = {
      group: '组',
      reward: NaN,
      score: 0.1,
      advantage: -Infinity,
      overlong_reward: -1 / 3,
      overlong: true,
    };
    const tokens = { mask: Uint8Array.of(1, 0, 1), turns: [{ role: 'tool', start: 1 }] };
    const written = rolloutOf('ab', {
      ...texts,
      ...facts,
      ...tokens,
      reward_parts: { 'a/b': 0.5 },
      ratios: { 0: 2 },
    });
    const step = await firstStep(
      runWith(scratch(), [written], { limits: { cap: 9, penaltyAfter: 0 } }),
    );
    expect(step.limits).toEqual({ cap: 9, penaltyAfter: 0 });
    expect(step.rollouts).toMatchObject([
      { ...facts, reward_parts: { 'a/b': 0.5 }, length: 3, unused: null },
    ]);
    expect(step.text(0)).toEqual({ ...texts, response: 'ab' });
    expect(step.tokens(0)).toEqual(written.tokens);
    expect(step.microBatches).toEqual([MICRO_BATCH]);
    expect(step.uses(0)).toEqual([
      { rollout: 0, micro_batch: 0, weight: 1, log_prob: written.newLogProbs },
    ]);
  });

  test('a character split over tokens belongs to the last of them', async () => {
    const step = await firstStep(runWith(scratch(), [rolloutOf('a答')]));
    expect(step.spell(step.tokens(0).ids)).toEqual({
      text: ['a', '', '', '答', '<eos>'],
      special: [4],
    });
  });

  test("several writers' files join, and a missing one is said", async () => {
    const run = scratch();
    const writer = startAttempt(run);
    for (const index of [2, 0]) {
      const microBatches = [{ ...MICRO_BATCH, denominator: 100 + index }];
      writer.writeStep(
        stepOf(1, [rolloutOf(`from ${index}`)], { writer: { index, count: 3 }, microBatches }),
      );
    }
    const step = await firstStep(run);
    expect([step.text(0).response, step.text(1).response]).toEqual(['from 0', 'from 2']);
    expect(step.microBatches[step.uses(1)[0].micro_batch].denominator).toBe(102);
    expect(step.notices).toEqual(['Step 1 is partial: it has 2 of 3 files.']);
  });

  test('unaligned tensors are read, and unknown ones ignored', async () => {
    const run = runWith(scratch(), [rolloutOf('ab', { reward: 0.75 })]);
    const bytes = readFileSync(firstStepFile(run));
    const body = 8 + Number(bytes.readBigUInt64LE(0));
    const unknown = { later: { dtype: 'BF16', shape: [0], data_offsets: [0, 0] } };
    const json = JSON.stringify({ ...JSON.parse(bytes.subarray(8, body).toString()), ...unknown });
    const header = Buffer.from(json.padEnd(json.length | 1));
    const length = Buffer.alloc(8);
    length.writeBigUInt64LE(BigInt(header.length));
    writeFileSync(firstStepFile(run), Buffer.concat([length, header, bytes.subarray(body)]));
    expect([...(await firstStep(run)).tokens(0).signals.reward]).toEqual([0, 0, 0.75]);
  });

  test('a file cut anywhere is named in an error', async () => {
    const run = runWith(scratch(), [rolloutOf('ab')]);
    for (let size = readFileSync(firstStepFile(run)).length - 1; size >= 0; size -= 37) {
      truncateSync(firstStepFile(run), size);
      await expect(firstStep(run)).rejects.toThrow(`${firstStepFile(run)}: `);
    }
  });

  test('without vocab.json, tokens show as ids, with a notice', async () => {
    const run = runWith(scratch(), [rolloutOf('a')]);
    rmSync(join(run, 'vocab.json'));
    const step = await firstStep(run);
    expect(step.spell([97]).text).toEqual(['<97>']);
    expect(step.notices).toEqual([expect.stringContaining('vocab.json: no such file')]);
  });
});

describe('whether the trainer is alive', () => {
  const withBeat = (fields) => {
    const run = scratch();
    startAttempt(run);
    change(inAttempt(run, 'heartbeat.json'), fields);
    return run;
  };
  const status = async (run) => (await openRun(run)).info.status;

  test('on this host the process decides', async () => {
    expect(await status(withBeat({}))).toBe('running');
    expect(await status(withBeat({ pid: spawnSync(process.execPath, ['-v']).pid }))).toBe(
      'interrupted',
    );
  });

  test.runIf(process.platform === 'linux')(
    'a later process with the same id is not the trainer',
    async () => {
      const run = withBeat({ process_start: '1' });
      expect(await status(run)).toBe('interrupted');
      expect(localWriterPid(inAttempt(run))).toBeUndefined();
    },
  );

  test('stopping a run that has ended leaves its folder and its process alone', async () => {
    const run = runWith(scratch(), [rolloutOf('a')]);
    await stopRun(run, 0);
    expect(existsSync(inAttempt(run, 'stop'))).toBe(false);
  });

  test.each([90_000, -90_000])('a clock that is %i ms off decides nothing', (offset) => {
    const [live, dead] = [0, 1].map(() => inAttempt(withBeat({ host: 'another host' })));
    const watchers = [live, dead].map((attempt) => new Liveness(attempt));
    const now = Date.now() + offset;
    expect(watchers.map((each) => each.check(now))).toEqual(['unsure', 'unsure']);
    change(join(live, 'heartbeat.json'), { counter: 1 });
    expect(watchers.map((each) => each.check(now + 12_000))).toEqual(['alive', 'dead']);
  });

  test('on another host a minute of silence decides, until it beats again', () => {
    const run = withBeat({ host: 'another host' });
    const liveness = new Liveness(inAttempt(run));
    const now = Date.now();
    expect([0, 30_000, 61_000].map((later) => liveness.check(now + later))).toEqual([
      'alive',
      'alive',
      'dead',
    ]);
    change(inAttempt(run, 'heartbeat.json'), { counter: 1 });
    expect(liveness.check(now + 62_000)).toBe('alive');
    expect(localWriterPid(inAttempt(run))).toBeUndefined();
  });
});

describe('opening', () => {
  test('a file inside a run opens the run', async () => {
    const run = runWith(scratch(), [rolloutOf('a')]);
    expect((await openRun(firstStepFile(run))).info.path).toBe(run);
  });

  test('a newer format says so', async () => {
    const run = runWith(scratch(), [rolloutOf('a')]);
    change(join(run, 'run.json'), { version: 2 });
    await expect(openRun(run)).rejects.toThrow(
      /run\.json: this run has format version 2.*Update Rollscope/,
    );
  });

  test('a damaged attempt.json costs its settings, not its steps', async () => {
    const folder = runWith(scratch(), [rolloutOf('a')]);
    put(inAttempt(folder, 'attempt.json'), '');
    const run = await openRun(folder);
    expect(run.info.notices).toEqual([expect.stringContaining('attempt.json: the file is empty')]);
    expect([run.rolloutSteps().get('train'), run.metrics.records]).toEqual([[1], 1]);
  });
});

test('runs started at once get folders of their own, and a name cannot leave the parent', () => {
  const parent = scratch();
  expect(new Set([1, 2, 3].map(() => reserveRunFolder(parent, 'a'))).size).toBe(3);
  expect(runFolderName('../实验 1/', new Date(2030, 0, 2, 3, 4, 5))).toBe('实验-1-20300102-030405');
});
