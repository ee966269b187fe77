// Models named by a Hugging Face id, and those that cannot be trained.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { architectureOf } from '../../src/train/model/architecture';
import { checkFits } from '../../src/train/model/memory';
import { cli, cliJson, refusal, scratch, trainArgs } from '../support/cli';
import { put, readJson } from '../support/files';
import { COMMIT, startHub } from '../support/hub';

const llama = (width, layers) => ({
  ...{ model_type: 'llama', vocab_size: 32_000, hidden_size: width, intermediate_size: 4 * width },
  ...{ num_hidden_layers: layers, num_attention_heads: 32 },
});

async function setUp(settings = {}) {
  const [hub, folder] = [await startHub(), scratch()];
  onTestFinished(hub.close);
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(HF|HUGGINGFACE)_/.test(name),
  );
  const env = {
    ...Object.fromEntries(inherited),
    HF_ENDPOINT: hub.endpoint,
    HF_HOME: join(folder, 'cache'),
  };
  const run = join(folder, 'run');
  const args = trainArgs(run, 1, { model: 'test/sums', ...settings });
  return { hub, run, args, options: { env, cwd: folder } };
}

const weightsFetched = ({ fetched }) => fetched.filter(({ name }) => /safetensors|bin/.test(name));

test('a model goes into the standard cache once, and its run names the commit', async () => {
  const { hub, run, args, options } = await setUp();
  expect((await cli(args, options)).stderr).toMatch(/^100% of \d+ MB$/m);
  expect(readJson(join(run, 'attempts/1/attempt.json')).config.model).toBe(`test/sums@${COMMIT}`);
  hub.close();
  const { folder } = await cliJson(['download', 'test/sums'], options);
  expect(folder).toBe(join(options.env.HF_HOME, 'hub/models--test--sums/snapshots', COMMIT));
  const resumed = await cliJson(['train', '--resume', '--out', run, '--steps', '2'], options);
  expect(resumed.status).toBe('finished');
});

test('an interrupted download says so before any run exists, and goes on from there', async () => {
  const { hub, run, args, options } = await setUp();
  hub.cutAt = 200_000;
  expect(await refusal(args, options)).toMatch(
    /test\/sums: the download of model.safetensors was interrupted at \d+%/,
  );
  expect(existsSync(run)).toBe(false);
  hub.cutAt = undefined;
  await cliJson(['download', 'test/sums'], options);
  expect(weightsFetched(hub).at(-1).from).toBeGreaterThan(0);
});

test('weights that arrive damaged are not kept', async () => {
  const { hub, args, options } = await setUp();
  hub.damages = true;
  expect(await refusal(args, options)).toContain('model.safetensors arrived damaged');
  hub.damages = false;
  expect((await cliJson(args, options)).status).toBe('finished');
});

const configured = (config) => (files) =>
  files.set('config.json', Buffer.from(JSON.stringify(config)));
const pickled = (files) => files.set('pytorch_model.bin', Buffer.of(1)).delete('model.safetensors');

test.each([
  [
    'another architecture',
    configured({ model_type: 'mamba' }),
    'the architecture "mamba" is not supported',
  ],
  ['only pickles', pickled, 'pickle'],
  ['too many weights for the machine', configured(llama(65_536, 500)), 'This machine has'],
  ['too many for the engine', configured(llama(1024, 24)), 'the WebAssembly engine has room for'],
])('a model with %s is refused before its weights are fetched', async (_, change, cause) => {
  const { hub, run, args, options } = await setUp();
  change(hub.files);
  const message = await refusal(args, options);
  expect(message).toContain('test/sums');
  expect(message).toContain(cause);
  expect([weightsFetched(hub), existsSync(run)]).toEqual([[], false]);
});

test('an unknown id, and working offline, each have their message', async () => {
  const { hub, args, options } = await setUp();
  expect(await refusal(['download', 'test/other'], options)).toContain('has no such model');
  const offline = { ...options, env: { ...options.env, HF_HUB_OFFLINE: '1' } };
  expect(await refusal(args, offline)).toContain('HF_HUB_OFFLINE is set');
  expect(hub.fetched).toEqual([]);
});

test('a model that fits only under LoRA is told so', () => {
  const architecture = architectureOf(llama(1024, 24), 'config.json');
  const fits = (withLora) => () =>
    checkFits('mine', architecture, { withLora, engine: 'native', machineBytes: 8 * 2 ** 30 });
  expect(fits(true)).not.toThrow();
  expect(fits(false)).toThrow('Set lora.rank above 0');
});

test('a sequence too long for the machine is refused', () => {
  const fits = (tokens) => () =>
    checkFits('mine', architectureOf(llama(512, 12), 'config.json'), {
      withLora: true,
      tokens,
      machineBytes: 8 * 2 ** 30,
    });
  expect(fits(1000)).not.toThrow();
  expect(fits(4000)).toThrow('Lower data.max_response_length');
});

test("a resume keeps its commit when the model's branch has moved", async () => {
  const { hub, args, options } = await setUp();
  await cliJson(args, options);
  put(join(options.env.HF_HOME, 'hub/models--test--sums/refs/main'), (hub.commit = 'd'.repeat(40)));
  expect((await cliJson([...args, '--resume', '--steps', '2'], options)).steps).toBe(2);
});

test("weights come through a mirror's redirect, and `download` completes a partial cache", async () => {
  const [{ hub, options }, store] = [await setUp(), await startHub()];
  onTestFinished(store.close);
  hub.redirectsTo = store.endpoint;
  const { folder } = await cliJson(['download', 'test/sums'], options);
  expect(weightsFetched(store)).toHaveLength(1);
  rmSync(join(folder, 'tokenizer_config.json'));
  await cliJson(['download', 'test/sums'], options);
  expect(existsSync(join(folder, 'tokenizer_config.json'))).toBe(true);
});
