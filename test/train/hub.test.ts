// Models named by a Hugging Face id, and those that cannot be trained.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { architectureOf } from '../../src/train/model/architecture';
import { checkFits } from '../../src/train/model/memory';
import { cli, cliJson, refusal, scratch, trainArgs } from '../support/cli';
import { put, readJson } from '../support/files';
import { COMMIT, startHub } from '../support/hub';

const llama = (width, layers) => ({
  model_type: 'llama',
  vocab_size: 32_000,
  hidden_size: width,
  intermediate_size: 4 * width,
  num_hidden_layers: layers,
  num_attention_heads: 32,
});

async function setUp(settings = {}) {
  const hub = await startHub();
  const folder = scratch();
  onTestFinished(hub.close);
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of Object.keys(process.env))
    if (/^(HF|HUGGING_?FACE)_|_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv('HF_ENDPOINT', hub.endpoint);
  vi.stubEnv('HF_HOME', join(folder, 'cache'));
  const run = join(folder, 'run');
  const args = trainArgs(run, 1, { model: 'test/sums', ...settings });
  return { hub, run, args, options: { cwd: folder } };
}

const weightsFetched = ({ fetched }) => fetched.filter(({ name }) => /safetensors|bin/.test(name));

test('a model goes into the standard cache once, and its run names the commit', async () => {
  const { hub, run, args, options } = await setUp();
  expect((await cli(args, options)).stderr).toMatch(/^100% of \d+ MB$/m);
  expect(readJson(join(run, 'attempts/1/attempt.json')).config.model).toBe(`test/sums@${COMMIT}`);
  hub.close();
  const { folder } = await cliJson(['download', 'test/sums'], options);
  expect(folder).toBe(join(process.env.HF_HOME, 'hub/models--test--sums/snapshots', COMMIT));
  const resumed = await cliJson(['train', '--resume', '--out', run, '--steps', '2'], options);
  expect(resumed.status).toBe('finished');
});

test('an interrupted download says so before any run exists, and goes on from there', async () => {
  const { hub, run, args, options } = await setUp();
  hub.faults = [{ cutAt: 200_000 }, { status: 400 }];
  expect(await refusal(args, options)).toMatch(
    /test\/sums: the download of model.safetensors was interrupted at \d+%/,
  );
  expect(existsSync(run)).toBe(false);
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
  const offline = { ...options, env: { ...process.env, HF_HUB_OFFLINE: '1' } };
  expect(await refusal(args, offline)).toContain('HF_HUB_OFFLINE is set');
  expect(hub.fetched).toEqual([]);
});

test('a model that fits only under LoRA is told so', () => {
  const architecture = architectureOf(llama(1024, 24), 'config.json');
  const fits = (withLora) => () =>
    checkFits('mine', architecture, {
      withLora,
      engine: 'native',
      machine: { bytes: 8 * 2 ** 30, trainers: 1 },
    });
  expect(fits(true)).not.toThrow();
  expect(fits(false)).toThrow('Set lora.rank above 0');
});

test('a sequence too long for the machine is refused', () => {
  const fits = (tokens) => () =>
    checkFits('mine', architectureOf(llama(512, 12), 'config.json'), {
      withLora: true,
      tokens,
      machine: { bytes: 8 * 2 ** 30, trainers: 1 },
    });
  expect(fits(1000)).not.toThrow();
  expect(fits(4000)).toThrow('Lower data.max_response_length');
});

test("a resume keeps its commit when the model's branch has moved", async () => {
  const { hub, args, options } = await setUp();
  await cliJson(args, options);
  put(join(process.env.HF_HOME, 'hub/models--test--sums/refs/main'), (hub.commit = 'd'.repeat(40)));
  expect((await cliJson([...args, '--resume', '--steps', '2'], options)).steps).toBe(2);
});

test("weights come through a mirror's redirect, and `download` completes a partial cache", async () => {
  const { hub, options } = await setUp();
  const store = await startHub();
  onTestFinished(store.close);
  hub.redirectsTo = store.endpoint;
  const { folder } = await cliJson(['download', 'test/sums'], options);
  expect(weightsFetched(store)).toHaveLength(1);
  rmSync(join(folder, 'tokenizer_config.json'));
  await cliJson(['download', 'test/sums'], options);
  expect(existsSync(join(folder, 'tokenizer_config.json'))).toBe(true);
});

describe('as huggingface_hub does', () => {
  const download = ['download', 'test/sums'];
  const withVariables = (options, more) => ({
    ...options,
    env: { ...process.env, ...options.env, ...more },
  });

  test('a busy server is asked again, and a broken connection goes on', async () => {
    const { hub, options } = await setUp();
    const busy = [
      [429, { ratelimit: '"resolvers";r=0;t=0' }],
      [503, { 'retry-after': '0' }],
    ];
    hub.refusal = () => busy.shift();
    hub.faults = [{ status: 429 }, { status: 500 }, { cutAt: 200_000 }];
    await cliJson(download, options);
    expect(weightsFetched(hub).map(({ from }) => from > 0)).toEqual([false, true]);
  });

  test('a server that stays busy is asked six times', async () => {
    const { hub, options } = await setUp();
    hub.refusal = () => [502, { 'retry-after': '0' }];
    expect(await refusal(download, options)).toContain('answered 502');
    expect(hub.authorizations).toHaveLength(6);
  });

  test.each(['http_proxy', 'HTTP_PROXY', 'ALL_PROXY'])('%s is followed', async (variable) => {
    const { hub, options } = await setUp();
    const proxy = await startHub();
    onTestFinished(proxy.close);
    const proxied = withVariables(options, { [variable]: proxy.endpoint.replace('http://', '') });
    const { folder } = await cliJson(download, proxied);
    expect([weightsFetched(hub).length, weightsFetched(proxy).length]).toEqual([0, 1]);
    rmSync(process.env.HF_HOME, { recursive: true });
    await cliJson(download, withVariables(proxied, { NO_PROXY: 'other.example,127.0.0.1' }));
    expect([weightsFetched(hub).length, existsSync(folder)]).toEqual([1, true]);
  });

  test('the stored token is sent, unless HF_HUB_DISABLE_IMPLICIT_TOKEN is set', async () => {
    const { hub, options } = await setUp();
    put(join(process.env.HF_HOME, 'token'), 'stored\n');
    hub.refusal = () => [401, { 'x-error-code': 'RepoNotFound' }];
    const signedIn = await refusal(download, options);
    const anonymous = await refusal(
      download,
      withVariables(options, { HF_HUB_DISABLE_IMPLICIT_TOKEN: 'true' }),
    );
    expect(hub.authorizations).toEqual(['Bearer stored', undefined]);
    expect(signedIn).toContain('did not accept your token (401)');
    expect(anonymous).toContain('asks for a token (401)');
    expect(signedIn + anonymous).not.toContain('no such model');
  });

  test('TRANSFORMERS_OFFLINE keeps it off the network', async () => {
    const { hub, options } = await setUp();
    const offline = withVariables(options, { TRANSFORMERS_OFFLINE: '1' });
    expect(await refusal(download, offline)).toContain('TRANSFORMERS_OFFLINE is set');
    expect(hub.authorizations).toEqual([]);
  });
});
