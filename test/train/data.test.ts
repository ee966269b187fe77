// The user's own prompts, and what is wrong with them.
import { parquetWriteFile } from 'hyparquet-writer';
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readDataset } from '../../src/logs/datasets';
import { cli, cliJson, presetArgs, refusal, scratch, trained } from '../support/cli';
import { loggedRecords, put, readJson, ROOT } from '../support/files';
import { FIXTURES } from '../support/logs';
import { readStepFile } from '../support/step-file';

const lines = (rows) =>
  rows.map((row) => `${typeof row === 'string' ? row : JSON.stringify(row)}\n`).join('');
const fileOf = (rows) => put(join(scratch(), 'rows.jsonl'), lines(rows));
const row = (i, more) => ({
  prompt: `${1 + (i % 9)} + ${1 + Math.floor(i / 9)} + 2 =`,
  answer: 4 + (i % 9) + Math.floor(i / 9),
  data_source: 'math_dapo',
  ...more,
});
const ROWS = Array.from({ length: 20 }, (_, i) => row(i));
const ECHO =
  'export default (given) => ({ score: given.solution_str.length, ...given, solution_str: 0 });';

test("verl's layout in Parquet, as pyarrow writes it, reaches the reward function whole", async () => {
  const settings = {
    train_files: join(FIXTURES, '..', 'verl-prompts.parquet'),
    'custom_reward_function.path': put(join(scratch(), 'r.js'), ECHO),
  };
  const run = await trained('grpo', 1, settings);
  const { rollouts } = await cliJson(['rollouts', run]);
  for (const { prompt, ground_truth, extra_info, data_source, reward_info, correct } of rollouts) {
    expect(String(prompt.match(/\d/g).reduce((total, digit) => total + Number(digit), 0))).toBe(
      ground_truth,
    );
    expect(extra_info).toEqual({ index: expect.any(Number), split: 'train' });
    expect(reward_info).toMatchObject({ ground_truth, extra_info, data_source });
    // Nothing says what is right, so nothing is claimed.
    expect(correct).toBeUndefined();
  }
  expect(
    Object.keys(loggedRecords(run)[0].data).filter((name) => name.startsWith('val-core')),
  ).toEqual(
    ['data', 'aime', 'math_dapo'].map(() =>
      expect.stringMatching(/^val-core\/(data|aime|math_dapo)\/reward\/mean@4$/),
    ),
  );
});

test("TRL's conversations and columns reach its signature, and the turns are kept", async () => {
  const rows = ROWS.map(({ prompt }, level) => ({
    level,
    prompt: [
      { role: 'system', content: '1' },
      { role: 'user', content: prompt },
    ],
  }));
  const reward = `export default ({ prompts, completions, level }) =>
    completions.map(([{ role, content }], i) => ({ score: level[i], seen: [prompts[i][0].role, role, content] }));`;
  const run = await trained('grpo', 1, {
    train_files: fileOf(rows),
    'custom_reward_function.path': put(join(scratch(), 'r.js'), reward),
  });
  for (const { score, prompt_turns, response, reward_info } of (await cliJson(['rollouts', run]))
    .rollouts) {
    expect([prompt_turns, reward_info.seen]).toEqual([
      rows[score].prompt,
      ['system', 'assistant', response],
    ]);
  }
});

test('an epoch takes each training prompt once, and none that is held out', async () => {
  const heldOut = [row(30), row(31)];
  const run = await trained('grpo', 5, {
    train_files: fileOf(ROWS),
    val_files: fileOf(heldOut),
    'rollout.n': 2,
  });
  const prompts = (step, split) => [
    ...new Set(readStepFile(run, step, 1, split).rollouts.map((r) => r.prompt)),
  ];
  expect([1, 2, 3, 4, 5].flatMap((step) => prompts(step)).sort()).toEqual(
    ROWS.map((r) => r.prompt).sort(),
  );
  expect(prompts(0, 'eval-data').sort()).toEqual(heldOut.map((r) => r.prompt).sort());
  expect(readStepFile(run, 1).rollouts.some((r) => r.correct)).toBe(true);
});

test.each(['{"prompt": "a"}\n{"prompt": "café"}', '[\n{"prompt": "café"}]'])(
  'data saved as Windows-1252 is refused: %j',
  async (text) => {
    const bytes = Buffer.from(text, 'latin1');
    for (const saved of [bytes, gzipSync(bytes)])
      await expect(readDataset([put(join(scratch(), 'rows.jsonl'), saved)])).rejects.toThrow(
        'rows.jsonl:2: this line is not UTF-8',
      );
  },
);

test.each([
  ['a mark and CRLF', (text) => `\ufeff${text.replaceAll('\n', '\r\n\r\n')}`],
  ['no last line break', (text) => text.trim()],
  ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['gzip', (text) => gzipSync(text)],
  ['one JSON list', () => JSON.stringify(ROWS, null, 2)],
])('data saved with %s is read', async (_, saved) => {
  const rows = await readDataset([put(join(scratch(), 'rows.jsonl'), saved(lines(ROWS)))]);
  expect(rows.map(({ fields }) => fields)).toEqual(ROWS);
});

test.each([
  ['{"prompt": "1 +', 'this line is not JSON'],
  ['7', 'a row must be a JSON object'],
  [{ question: 'x' }, 'the row has no "prompt". It has question'],
  [row(0, { prompt: '' }), '"prompt" is empty'],
  [row(0, { prompt: [{ role: 'user' }] }), '"prompt" must be text, a list of messages'],
  [row(0, { prompt: [1, 309] }), "the token id 309, and the model's vocabulary has only 0 to 308"],
  [row(0, { prompt: '1 + \ud83d =' }), 'the model\'s vocabulary cannot encode "\\ud83d" (U+D83D)'],
  [
    row(0, { prompt: 'x'.repeat(49) }),
    "a prompt of 49 tokens and a response of up to 16 do not fit the model's 64 positions",
  ],
  [row(0, { data_source: 'mine' }), 'no built-in scorer has the data_source "mine"'],
  [row(0, { answer: null }), 'the built-in scorer needs text or a number'],
])('the row %j is refused with its line, and nothing is written', async (bad, cause) => {
  const path = fileOf([ROWS[0], '', bad, ...ROWS]);
  const run = scratch();
  const message = await refusal(presetArgs('grpo', run, 1, { train_files: path }));
  expect(message).toContain(`${path}:3: `);
  expect(message).toContain(cause);
  expect(readdirSync(run)).toEqual([]);
});

test('a bad Parquet row is named by its number', async () => {
  const filename = join(scratch(), 'rows.parquet');
  parquetWriteFile({
    filename,
    columnData: [{ name: 'prompt', type: 'STRING', data: [null, '1 + 1 ='] }],
  });
  expect(await refusal(presetArgs('grpo', scratch(), 1, { train_files: filename }))).toContain(
    `${filename}, row 1: the row has no "prompt"`,
  );
});

test("text that a model's own vocabulary lacks is refused with the character", async () => {
  const model = scratch();
  cpSync(join(ROOT, 'media', 'warm-start', 'sums'), model, { recursive: true });
  const tokenizer = readJson(join(model, 'tokenizer.json'));
  delete tokenizer.model.vocab.q;
  put(join(model, 'tokenizer.json'), tokenizer);
  const path = fileOf([...ROWS, row(0, { prompt: '1 + q =' })]);
  expect(await refusal(presetArgs('grpo', scratch(), 1, { train_files: path, model }))).toContain(
    `${path}:21: the model's vocabulary cannot encode "q" (U+0071)`,
  );
});

test('skipped rows and text that the built-in model has never seen are said aloud', async () => {
  const path = fileOf([...ROWS, row(0, { prompt: 'x'.repeat(49) }), row(0, { prompt: '三加五' })]);
  const run = scratch();
  const { code, stderr } = await cli(
    presetArgs('grpo', run, 1, { train_files: path, filter_overlong_prompts: true }),
  );
  const { notices } = await cliJson(['metrics', run]);
  expect(code).toBe(0);
  expect(notices).toEqual([
    expect.stringMatching(/^Skipped 1 of 22 rows.*rows\.jsonl:21/),
    expect.stringMatching(/^1 of 21 prompts.*never seen.*rows\.jsonl:22: "三加五"/),
  ]);
  for (const notice of notices) expect(stderr).toContain(notice);
});

test('dynamic sampling goes through the data in order, also over a resume', async () => {
  const settings = {
    train_files: fileOf(ROWS),
    val_files: fileOf([row(30)]),
    gen_batch_size: 5,
    train_batch_size: 2,
  };
  const run = await trained('dapo', 2, settings);
  await cliJson(['train', '--resume', '--out', run, '--steps', '4']);
  const groups = new Map(
    (await cliJson(['rollouts', run])).rollouts.map(({ step, group, prompt }) => [
      `${step} ${group}`,
      prompt,
    ]),
  );
  expect(new Set([...groups.values()].slice(0, 20)).size).toBe(20);
});

test("the result is over all the data, whatever its sources are called, and a reward model's run has true accuracy", async () => {
  const path = fileOf(ROWS.map((r, i) => ({ ...r, data_source: ['sums', 'data'][i % 2] })));
  const reward = put(
    join(scratch(), 'r.js'),
    "export default ({ data_source }) => ({ score: 0, acc: data_source === 'sums' })",
  );
  const settings = {
    train_files: path,
    val_files: path,
    val_max_samples: 20,
    'custom_reward_function.path': reward,
  };
  const { run, before, after } = await cliJson(presetArgs('grpo', scratch(), 1, settings));
  expect([before.accuracy, after.accuracy]).toEqual([0.5, 0.5]);
  expect(loggedRecords(run)[0].data).toMatchObject({
    'val-core/sums/acc/mean@4': 1,
    'val-core/data (source)/acc/mean@4': 0,
  });
  expect(
    (await cliJson(presetArgs('rlhf', scratch(), 1, { train_files: fileOf(ROWS) }))).before
      .accuracy,
  ).toBeGreaterThan(0);
});

test('a prompt given as ids is replayed with those ids', async () => {
  const log = await trained('grpo', 1, {
    lr: 0,
    train_files: fileOf([49, 50, 51, 52, 53].map((digit) => row(0, { prompt: [308, digit, 256] }))),
  });
  const run = await trained('replay', 1, { lr: 0, 'replay.path': log });
  expect(loggedRecords(run)[1].data['actor/ppo_kl']).toBeCloseTo(0, 4);
});

test("a folder's test file is held out, and a prompt on both sides gets a warning", async () => {
  const folder = scratch();
  put(join(folder, 'train.jsonl'), lines(ROWS));
  const heldOut = put(join(folder, 'test.jsonl'), lines([row(30), ROWS[0]]));
  for (const settings of [{}, { val_files: heldOut }]) {
    const run = await trained('grpo', 1, {
      train_files: folder,
      train_batch_size: 20,
      'rollout.n': 1,
      ppo_mini_batch_size: 20,
      ...settings,
    });
    expect(
      readStepFile(run, 1)
        .rollouts.map((r) => r.prompt)
        .sort(),
    ).toEqual(ROWS.map((r) => r.prompt).sort());
    expect((await cliJson(['metrics', run])).notices).toEqual([
      `1 of 2 held-out rows have a prompt that is also trained on. The first is ${heldOut}:2.`,
    ]);
  }
});

test('a huge whole number keeps its digits, and NaN is a missing value', async () => {
  const [{ fields }] = await readDataset([
    fileOf([
      '{"a": 12345678901234567891, "b": [NaN, 0.12345678901234567891, 1e30], "c": "NaN \\" 12345678901234567891"}',
    ]),
  ]);
  expect(fields).toEqual({
    a: '12345678901234567891',
    b: [null, Number('0.12345678901234567891'), 1e30],
    c: 'NaN " 12345678901234567891',
  });
});
