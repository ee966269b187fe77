// The command line and the library, installed with npm and used away from the checkout.
import { execFile } from 'node:child_process';
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { scratch, trainArgs } from '../support/cli';
import { put, ROOT } from '../support/files';

// `npm run` hands the project's own npm settings down through these.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_config_(ignore_scripts|local_prefix)/.test(name),
  ),
);
const inFolder = async (cwd, program, ...args) =>
  (await promisify(execFile)(program, args, { cwd, env })).stdout;

/** A copy, since packing may build again, and other tests are using this checkout's build. */
async function checkout() {
  const folder = scratch();
  const files = await inFolder(
    ROOT,
    'git',
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  );
  for (const name of files.split('\0').filter(Boolean))
    cpSync(join(ROOT, name), join(folder, name));
  return folder;
}

const SOURCES = {
  async 'npm pack'(folder) {
    cpSync(join(ROOT, 'dist'), join(folder, 'dist'), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
    return join(folder, (await inFolder(folder, 'npm', 'pack', '--silent')).trim());
  },
  async 'a git URL'(folder) {
    const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
    for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'all']])
      await inFolder(folder, 'git', ...args);
    return `git+${pathToFileURL(folder)}`;
  },
};

test.each(Object.keys(SOURCES))(
  'from %s, the command line installs and trains',
  async (source) => {
    const project = join(scratch(), '我的 project');
    put(join(project, 'package.json'), { private: true });
    await inFolder(
      project,
      'npm',
      'install',
      '--no-audit',
      '--no-fund',
      '--prefer-offline',
      await SOURCES[source](await checkout()),
    );
    const rollscope = async (...args) =>
      JSON.parse(
        await inFolder(
          project,
          join(project, 'node_modules', '.bin', 'rollscope'),
          ...args,
          '--json',
        ),
      );
    expect(await rollscope(...trainArgs('run', 2))).toMatchObject({ steps: 2, status: 'finished' });
    const { rows } = await rollscope('export', 'run', '--to', 'all.parquet');
    expect(
      (await rollscope('rollouts', 'all.parquet', '--step', '2')).rollouts.length,
    ).toBeLessThan(rows);
    expect(
      await inFolder(
        project,
        process.execPath,
        '-p',
        "typeof require('rollscope').computePolicyLossVanilla",
      ),
    ).toBe('function\n');
  },
  600_000,
);
