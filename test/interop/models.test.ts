// The built-in trainer's models, against `transformers` and PEFT.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { installationAt } from '../../src/platform/installation';
import { encodePrompt } from '../../src/train/data/encoding';
import { startEngine } from '../../src/train/engine/engine';
import { frozenModel } from '../../src/train/model/model';
import { openModel } from '../../src/train/model/model-folder';
import { evaluateSequences } from '../../src/train/model/passes';
import { sets } from '../support/cli';
import { CLI, put, ROOT } from '../support/files';
import { python, sharedFolder } from './support';

const GPT2 = 'distilbert/distilgpt2';
const SMOL = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const TEXTS = [
  ['北京的天气怎么样？', ' 晴，二十度 🌤️'],
  ["Café  naïve, it's 12345.6\n\n\tÜber ﬁn", ' — déjà vu 👩‍👩‍👧'],
  ['Hi', ' there'],
];
const CHATS = [
  [[{ role: 'user', content: 'Name a colour 🎨' }], 'Blue, 蓝色.'],
  [
    ['system', 'user', 'assistant', 'user'].map((role) => ({
      role,
      content: ` A ${role}'s turn\n`,
    })),
    'Yes',
  ],
  [
    [{ role: 'user', content: 'Is it warm?' }],
    'No',
    {
      tools: [{ name: '天气', parameters: { required: ['<city>'], strict: true, most: 1.5 } }],
      chat_template_kwargs: { brief: true },
    },
  ],
];

const out = sharedFolder();
const [QWEN, LLAMA] = ['qwen2-bf16', 'llama3-fp16-shards'].map((name) => join(out, name));
const checkpointOf = (run) => join(out, run, 'checkpoints', 'step-000001');
const CASES = [
  ['distilgpt2', GPT2, TEXTS],
  ['SmolLM2', SMOL, [...TEXTS, ...CHATS]],
  ['a Qwen2 in bfloat16', QWEN, [...TEXTS, ...CHATS]],
  ['a Llama 3 in float16 shards', LLAMA, [...TEXTS, ...CHATS]],
  ["distilgpt2's trained adapter", checkpointOf('gpt2'), TEXTS],
  ["the Qwen2's trained adapter", checkpointOf('qwen'), [...TEXTS, ...CHATS]],
  ['the Llama, trained in full', checkpointOf('llama'), [...TEXTS, ...CHATS]],
];

const rollscope = (args) => promisify(execFile)(process.execPath, [CLI, ...args]);
let theirs;

beforeAll(async () => {
  await Promise.all([
    python(['hf_models.py', 'make', out]),
    ...[GPT2, SMOL].map((id) => rollscope(['download', id])),
  ]);
  const rows = TEXTS.map(([prompt, chosen]) => JSON.stringify({ prompt, chosen, rejected: ' no' }));
  const pairs = put(join(out, 'pairs.jsonl'), rows.join('\n'));
  for (const [run, model, rank] of [
    ['gpt2', GPT2, 4],
    ['qwen', QWEN, 4],
    ['llama', LLAMA, 0],
  ]) {
    const settings = {
      model,
      'lora.rank': rank,
      train_files: pairs,
      val_files: pairs,
      train_batch_size: 3,
      lr: 0.003,
    };
    await rollscope([
      'train',
      '--preset',
      'dpo',
      '--steps',
      '1',
      '--out',
      join(out, run),
      ...sets(settings),
    ]);
  }
  const cases = put(
    join(out, 'cases.json'),
    Object.fromEntries(CASES.map(([, name, texts]) => [name, texts])),
  );
  theirs = JSON.parse((await python(['hf_models.py', 'score', cases])).stdout);
});

test.each(['native', 'wasm'].flatMap((engine) => CASES.map((rest) => [engine, ...rest])))(
  'on %s, %s has the same token ids, and log-probs within 1e-3',
  async (engine, _, name, rows) => {
    await startEngine(engine, installationAt(ROOT));
    const model = frozenModel(openModel(name), 'language');
    const sequences = rows.map(([prompt, response, fields = {}]) => ({
      prompt: encodePrompt(model, { place: 'a row', fields }, 'prompt', prompt).ids,
      response: model.tokenizer.encode(response),
    }));
    expect(theirs[name]).toMatchObject(sequences);
    const ours = evaluateSequences(model, sequences).flatMap(({ logProb }) => [...logProb]);
    for (const tensor of model.frozen.values()) tensor.dispose();
    const gaps = theirs[name]
      .flatMap(({ logProbs }) => logProbs)
      .map((p, t) => Math.abs(p - ours[t]));
    expect(Math.max(...gaps)).toBeLessThan(1e-3);
  },
);

test.each([
  [GPT2, 'gpt2'],
  [QWEN, 'qwen'],
  [LLAMA, 'llama'],
])('the checkpoint of %s holds what training changed', (base, run) => {
  const [before, after] = [base, checkpointOf(run)].map((name) =>
    theirs[name][0].logProbs.reduce((a, b) => a + b),
  );
  expect(after - before).toBeGreaterThan(0.01);
});
