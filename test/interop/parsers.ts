// The trainers' own argument parsers, in the releases whose keys Rollscope knows.
import { spawn } from 'node:child_process';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { INTEROP_PYTHON } from '../../scripts/python-tools';
import { cacheFolder } from '../../src/platform/cache-folder';
import { python, TRAINERS } from './support';

/** A folder that holds one release's files, with none of its dependencies. */
async function folderWith(release) {
  const folder = join(cacheFolder(), 'trainer-releases', release.replace('==', '-'));
  if (existsSync(folder)) return folder;
  const partial = `${folder}.partial`;
  rmSync(partial, { recursive: true, force: true });
  // OpenRLHF is pure Python, but its wheels are tagged for one platform.
  const anywhere = '--platform manylinux1_x86_64 --python-version 3.11 --only-binary :all:';
  await python(
    `-m pip install --quiet --no-deps ${anywhere} ${release} --target`.split(' ').concat(partial),
  );
  renameSync(partial, folder);
  return folder;
}

/** Without `release`, it is the one that the other interop tests train with. */
export async function startParser(framework, name, release) {
  const child = spawn(INTEROP_PYTHON, ['parse_arguments.py', framework, name], {
    cwd: TRAINERS,
    env: { ...process.env, ...(release && { PYTHONPATH: await folderWith(release) }) },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return {
    /** Gives the config, or throws the parser's refusal. */
    async parse(words) {
      child.stdin.write(`${JSON.stringify(words)}\n`);
      const { config, error } = JSON.parse((await lines.next()).value);
      if (error) throw new Error(`${words.join(' ')}: ${error}`);
      return config;
    },
    close: () => child.stdin.end(),
  };
}
