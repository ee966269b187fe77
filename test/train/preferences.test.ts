// DPO, and the three stages of RLHF.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cliJson, presetArgs, refusal, scratch, sets, trained } from '../support/cli';
import { loggedRecords, put, readJson, ROOT } from '../support/files';
import { byKey, mean, sum } from '../support/recompute';
import { readStepFile } from '../support/step-file';

const WARM_START = join(ROOT, 'media', 'warm-start', 'sums');
const lines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');
const weightsIn = (folder) => readFileSync(join(folder, 'model.safetensors')).toString('base64');
const checkpoint = (run, step) => join(run, 'checkpoints', `step-${String(step).padStart(6, '0')}`);

test('rollscope dpo honours every flag, and saves its epoch, best and final models and its plots', async () => {
  const run = scratch();
  const saved = scratch();
  const data = join(scratch(), 'made', 'pairs.jsonl');
  const flags = {
    reference_model_path: WARM_START,
    preference_data_path: data,
    beta: 0.3,
    dpo_batch_size: 8,
    dpo_learning_rate: 0.002,
    dpo_num_epochs: 3,
    num_synthetic_samples: 40,
    save_dir: saved,
    model_name: 'mine',
  };
  const args = [
    'dpo',
    '--create_synthetic_data',
    ...Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, String(value)]),
  ];
  const result = await cliJson([
    ...args,
    '--out',
    run,
    ...sets({ backend: 'wasm', val_max_samples: 4, save_freq: 1 }),
  ]);

  const pairs = readFileSync(data, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(pairs).toHaveLength(40);
  for (const { chosen, rejected, ground_truth } of pairs) {
    expect([chosen, rejected].map((text) => text.endsWith(`Answer: ${ground_truth}`))).toEqual([
      true,
      false,
    ]);
  }
  const heldOut = readStepFile(run, 0, 1, 'eval-pairs').rollouts;
  const stepsAnEpoch = Math.ceil((40 - heldOut.length / 2) / 8);
  expect(result).toMatchObject({
    steps: 3 * stepsAnEpoch,
    before: { preference_accuracy: 0, loss: expect.closeTo(Math.LN2, 12) },
  });
  const firstEpoch = Array.from(
    { length: stepsAnEpoch },
    (_, i) => readStepFile(run, i + 1).rollouts,
  ).flat();
  expect([...firstEpoch, ...heldOut].map((r) => r.prompt + r.response).sort()).toEqual(
    pairs.flatMap((p) => [p.prompt + p.chosen, p.prompt + p.rejected]).sort(),
  );
  expect(firstEpoch.filter((r) => heldOut.some(({ prompt }) => prompt === r.prompt))).toEqual([]);

  const records = loggedRecords(run);
  for (const [split, prefix] of [
    ['train', ''],
    ['eval-pairs', 'eval_'],
  ]) {
    const { rollouts } = readStepFile(run, stepsAnEpoch, 1, split);
    for (const r of rollouts) {
      expect(r.reward).toBeCloseTo(0.3 * (sum(r.oldLogProbs) - sum(r.refLogProbs)), 8);
      expect(sum(r.implicitRewards)).toBeCloseTo(r.reward, 4);
    }
    const sides = byKey(rollouts, (r) => r.group);
    expect(new Set(sides.map((pair) => pair.map((r) => r.side).join()))).toEqual(new Set(['1,2']));
    const margins = sides.map(([chosen, rejected]) => chosen.reward - rejected.reward);
    const expected = {
      loss: mean(margins.map((margin) => Math.log1p(Math.exp(-margin)))),
      'rewards/accuracies': mean(margins.map((margin) => +(margin > 0))),
      'rewards/margins': mean(margins),
      'logps/chosen': mean(sides.map(([chosen]) => sum(chosen.oldLogProbs))),
      'logps/rejected': mean(sides.map(([, rejected]) => sum(rejected.oldLogProbs))),
    };
    for (const [name, value] of Object.entries(expected))
      expect(records[stepsAnEpoch].data[prefix + name], name).toBeCloseTo(value, 8);
  }
  expect(records[1].data['actor/lr']).toBe(0.002);

  const best = records
    .filter(({ step, data: logged }) => step > 0 && 'eval_loss' in logged)
    .sort((a, b) => a.data.eval_loss - b.data.eval_loss)[0].step;
  const steps = {
    best,
    epoch1: stepsAnEpoch,
    epoch2: 2 * stepsAnEpoch,
    epoch3: result.steps,
    final: result.steps,
  };
  expect(readdirSync(saved).sort()).toEqual([
    ...Object.keys(steps).map((suffix) => `mine_${suffix}`),
    'plots',
  ]);
  for (const [suffix, step] of Object.entries(steps))
    expect(
      weightsIn(join(saved, `mine_${suffix}`)) === weightsIn(checkpoint(run, step)),
      suffix,
    ).toBe(true);
  expect(readdirSync(join(saved, 'plots')).sort()).toEqual(
    ['accuracy', 'log_probs', 'loss', 'margin'].map((plot) => `mine_${plot}.svg`),
  );
  const drawn = [
    ...readFileSync(join(saved, 'plots', 'mine_loss.svg'), 'utf8').matchAll(/d="M([\d.,L]+)h0/g),
  ];
  expect(drawn.map(([, path]) => path.split('L').length)).toEqual([result.steps, 4]);

  expect(await refusal([...args, '--out', scratch()])).toContain(
    `${data}: synthetic pairs would replace this file`,
  );
  expect(
    await refusal([...args.filter((arg) => arg !== '--create_synthetic_data'), '--out', scratch()]),
  ).toContain('an earlier model is here');
  const other = await trained('dpo', 1);
  expect(
    await refusal([
      'dpo',
      '--resume',
      '--out',
      other,
      '--steps',
      '2',
      '--save_dir',
      saved,
      '--model_name',
      'mine',
    ]),
  ).toContain('an earlier model is here');
  expect(
    (await cliJson(['dpo', '--resume', '--out', other, '--dpo_num_epochs', '1'])).steps,
  ).toBeGreaterThan(1);
  expect(await refusal(['dpo', '--resume', '--out', scratch()])).toContain(
    '--preference_data_path',
  );
  expect(await refusal(['dpo', '--create_synthetic_data', '--beta', '0'])).toContain(
    '--beta 0: dpo.beta must be above 0',
  );
});

describe('pairs', () => {
  const user = (content) => ({ role: 'user', content });
  const assistant = (content) => ({ role: 'assistant', content });
  const prompt = '1 + 2 + 3 =';
  const chosen = ' 3, 6 Answer: 6';
  const rejected = ' Answer: 7';

  test('text, messages and token ids, with or without a prompt apart, are the same pair', async () => {
    const folder = scratch();
    const ids = readJson(join(WARM_START, 'tokenizer.json')).model.vocab;
    const encode = (text) =>
      text.match(/ ?(\w+|[^\w ])/g).map((word) => ids[word.replace(' ', 'Ġ')]);
    const conversations = {
      chosen: [user(prompt), assistant(chosen)],
      rejected: [user(prompt), assistant(rejected)],
    };
    put(
      join(folder, 'a.jsonl'),
      lines([
        { prompt, chosen, rejected },
        { prompt: [user(prompt)], chosen: [assistant(chosen)], rejected: [assistant(rejected)] },
        {
          prompt: encode(prompt),
          chosen: [...encode(chosen), 308],
          rejected: [...encode(rejected), 308],
        },
      ]),
    );
    put(join(folder, 'b.json'), [
      conversations,
      { prompt, ...conversations },
      { chosen: prompt + chosen, rejected: prompt + rejected },
    ]);
    put(join(folder, 'README.md'), 'Not data.');

    const { run } = await cliJson([
      'dpo',
      '--preference_data_path',
      folder,
      '--out',
      scratch(),
      '--steps',
      '1',
      '--backend',
      'wasm',
    ]);
    const rollouts = [
      ...readStepFile(run, 1).rollouts,
      ...readStepFile(run, 1, 1, 'eval-pairs').rollouts,
    ];
    const pair = [chosen, rejected].map((text) => [prompt, text, [...encode(text), 308]]);
    expect(rollouts.map((r) => [r.prompt, r.response, r.ids])).toEqual(
      new Array(6).fill(pair).flat(),
    );
    expect(readJson(join(run, 'attempts', '1', 'attempt.json')).config).toMatchObject({
      data: { train_batch_size: 4 },
      actor: { optim: { lr: 5e-6 } },
      dpo: { beta: 0.1 },
      trainer: { total_epochs: 3 },
    });
  });

  test.each([
    [{ prompt, chosen }, 'the row has no "rejected"'],
    [{ prompt, chosen, rejected: 7 }, '"rejected" must be text'],
    [{ prompt, chosen: [5, 1000], rejected }, '"chosen" holds the token id 1000'],
    [{ prompt, chosen: [], rejected }, '"chosen" is empty'],
    [{ prompt, chosen: ' wait'.repeat(60), rejected }, "do not fit the model's 64 positions"],
    [{ chosen: 'a', rejected: 'b' }, 'must start with the same prompt'],
  ])('%j is refused with its line', async (bad, cause) => {
    const path = put(join(scratch(), 'pairs.jsonl'), lines([{ prompt, chosen, rejected }, bad]));
    const message = await refusal([
      'dpo',
      '--preference_data_path',
      path,
      '--out',
      scratch(),
      '--backend',
      'wasm',
    ]);
    expect(message).toContain(`${path}:2: `);
    expect(message).toContain(cause);
  });

  test('a reward that never tells responses apart makes none', async () => {
    const settings = {
      'custom_reward_function.path': put(join(scratch(), 'r.js'), 'export default () => 1'),
      'rollout.n': 2,
    };
    expect(await refusal(presetArgs('dpo', scratch(), 1, settings))).toContain(
      'Only 0 of 192 prompts',
    );
  });

  test('demonstrations are a prompt and a completion, or messages', async () => {
    const rows = [
      { prompt, completion: chosen },
      { prompt, response: chosen },
      { messages: [user(prompt), assistant(chosen)] },
    ];
    const path = put(join(scratch(), 'rows.jsonl'), lines(rows));
    const run = await trained('sft', 1, { train_files: path, val_files: path });
    const { rollouts } = readStepFile(run, 1);
    expect(rollouts.map((r) => [r.prompt, r.response])).toEqual(
      new Array(3).fill([prompt, chosen]),
    );
    const [before, { data }] = loggedRecords(run);
    expect(data.loss).toBeCloseTo(-mean(rollouts.flatMap((r) => r.oldLogProbs)), 8);
    expect(data.eval_loss).toBeLessThan(before.data.eval_loss);
  });
});

test("RLHF's stages chain from their configs, and the last scores with the second's model", async () => {
  const cwd = scratch();
  const stage = (name, settings) => [
    'train',
    join(ROOT, 'examples', 'rlhf', `${name}.rollscope.jsonc`),
    '--steps',
    '2',
    ...sets({ backend: 'wasm', ...settings }),
  ];
  const ppo = stage('3-ppo', { train_batch_size: 16, ppo_mini_batch_size: 8, val_max_samples: 4 });
  expect(await refusal(ppo, { cwd })).toMatch(
    /no finished run of this config.*Run 1-sft\.rollscope\.jsonc first/,
  );

  const sft = await cliJson(stage('1-sft', { num_synthetic_samples: 40, val_max_samples: 4 }), {
    cwd,
  });
  const judge = await cliJson(stage('2-reward-model', { num_synthetic_samples: 40 }), { cwd });
  const { run, after } = await cliJson(ppo, { cwd });
  expect(readJson(join(run, 'attempts', '1', 'attempt.json')).config).toMatchObject({
    model: checkpoint(sft.run, 2),
    reward_model: { model: { path: checkpoint(judge.run, 2) } },
  });
  expect(readJson(join(checkpoint(judge.run, 2), 'config.json'))).toMatchObject({
    pad_token_id: 0,
    eos_token_id: 308,
  });
  expect(Object.keys(after).sort()).toEqual(['accuracy', 'overlong', 'reward']);

  const { rollouts } = readStepFile(run, 1);
  const { data } = loggedRecords(run)[1];
  for (const r of rollouts)
    expect([r.score, r.correct]).toEqual([
      r.prefixScores.at(-1),
      +r.response.endsWith(`Answer: ${r.truth}`),
    ]);
  expect(data['reward/learned']).toBeCloseTo(mean(rollouts.map((r) => r.score)), 10);
  expect(data['reward/acc']).toBeCloseTo(mean(rollouts.map((r) => r.correct)), 10);

  expect(await refusal(presetArgs('ppo', scratch(), 1, { model: judge.run }))).toContain(
    'this is a reward model',
  );
  expect(await refusal(presetArgs('rlhf', scratch(), 1, { 'model.path': run }))).toContain(
    'this is not a reward model',
  );
  expect(
    await refusal(presetArgs('rlhf', scratch(), 1, { 'model.path': judge.run, task: 'sort' })),
  ).toContain('vocabulary');
});
