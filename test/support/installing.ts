// The command line and the library, installed with npm and used away from the checkout.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { scratch, trainArgs } from './cli';
import { put, ROOT } from './files';

// `npm run` hands the project's own npm settings down through these.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_config_(ignore_scripts|local_prefix)/.test(name),
  ),
);
export const inFolder = async (cwd, program, ...args) =>
  (await promisify(execFile)(program, args, { cwd, env })).stdout;

/** A copy, since packing may build again, and other tests are using this checkout's build. */
export async function checkout() {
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

/** `source` is what `npm install` is given. */
export async function expectInstallsAndWorks(source) {
  const project = join(scratch(), '我的 project');
  put(join(project, 'package.json'), { private: true });
  await inFolder(project, 'npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', source);
  const program = join(project, 'node_modules', '.bin', 'rollscope');
  const rollscope = async (...args) =>
    JSON.parse(await inFolder(project, program, ...args, '--json'));
  expect(await rollscope(...trainArgs('run', 2))).toMatchObject({ steps: 2, status: 'finished' });
  const { rows } = await rollscope('export', 'run', '--to', 'all.parquet');
  expect((await rollscope('rollouts', 'all.parquet', '--step', '2')).rollouts.length).toBeLessThan(
    rows,
  );
  expect(
    await inFolder(
      project,
      process.execPath,
      '-p',
      "typeof require('rollscope').computePolicyLossVanilla",
    ),
  ).toBe('function\n');

  const server = spawn(program, ['view', 'run'], { cwd: project });
  onTestFinished(() => void server.kill());
  const address = String(await once(server.stdout, 'data')).trim();
  const bundles = ['browser', 'run-list', 'panel', 'compare'];
  for (const name of ['codicon.ttf', ...bundles.flatMap((page) => [`${page}.js`, `${page}.css`])])
    expect((await fetch(`${address}assets/${name}`)).status, name).toBe(200);
}
