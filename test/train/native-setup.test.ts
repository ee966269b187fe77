import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, cliJson, scratch, trainArgs } from '../support/cli';
import { put } from '../support/files';

/** A machine with no tools, on which nothing was set up. */
function bareMachine() {
  const home = scratch();
  mkdirSync(join(home, 'bin'));
  return {
    home,
    options: { env: { PATH: join(home, 'bin'), ROLLSCOPE_CACHE_DIR: join(home, 'cache') } },
  };
}

test('set-up names what each route lacks, before it changes anything', async () => {
  const { home, options } = bareMachine();
  const { code, stderr } = await cli(
    ['setup-native', '--libtensorflow', join(home, 'tf')],
    options,
  );
  expect(code).toBe(2);
  expect(stderr).toContain(join(home, 'tf', 'include', 'tensorflow', 'c', 'eager', 'c_api.h'));
  expect(stderr).toContain('Using conda-forge needs micromamba, mamba or conda and a C++ compiler');
  expect(stderr).toContain("Using tfjs-node's own installer needs npm");
  expect(readdirSync(home)).toEqual(['bin']);
});

test('without the native engine, auto trains on WebAssembly and says so, and native is refused', async () => {
  const { home, options } = bareMachine();
  const auto = await cli(trainArgs(join(home, 'a'), 1, { backend: 'auto' }), options);
  expect(auto.code).toBe(0);
  expect(auto.stderr).toMatch(/Training on the WebAssembly engine.*\n.*it is not set up/);

  const native = await cli(trainArgs(join(home, 'b'), 1, { backend: 'native' }), options);
  expect(native).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('rollscope setup-native'),
  });
  expect(readdirSync(home).sort()).toEqual(['a', 'bin']);
});

test('an addon that no longer loads leaves auto on WebAssembly', async () => {
  const { home, options } = bareMachine();
  const folder = join(home, 'cache', `native-4.22.0-${process.platform}-${process.arch}`);
  put(join(folder, 'engine.json'), {
    addon: put(join(folder, 'tfjs_binding.node'), 'not a library'),
  });
  expect((await cliJson(trainArgs(join(home, 'a'), 1, { backend: 'auto' }), options)).backend).toBe(
    'wasm',
  );
});
