// Python environments for the checks, each in the cache, and made again when its packages change.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFolder } from '../src/platform/cache-folder';
import { findProgram } from '../src/platform/programs';
import { pythonOf } from '../src/rewards/interpreter';
import { ROOT, succeeds } from './script';

const TOOLS = ['ruff==0.17.8', 'mypy==2.5.0', 'pytest>=8,<10', 'numpy>=1.23', 'safetensors>=0.4'];
const REQUIREMENTS = join(ROOT, 'test', 'interop', 'requirements.txt');
/** Its own list of dependencies is long, and requirements.txt has those that the tests reach. */
const VERL = 'verl==0.9.1';
const PIP = ['-m', 'pip', 'install', '--quiet', '--no-compile', '--disable-pip-version-check'];

export const PYTEST = ['-m', 'pytest', '--quiet', '-p', 'no:cacheprovider'];
export const TESTS_WITH_PYTORCH = 'python/tests/test_tensors.py';
export const INTEROP_PYTHON = pythonOf(join(cacheFolder(), 'python-interop'));

function environment(name: string, version: string, ...installs: string[][]): string | undefined {
  const folder = join(cacheFolder(), name);
  const python = pythonOf(folder);
  const finished = join(folder, createHash('sha256').update(version).digest('hex').slice(0, 16));
  if (existsSync(finished)) return python;
  const system = findProgram('python3', 'python');
  const made = system !== undefined && succeeds(system, ['-m', 'venv', '--clear', folder]);
  if (!made || !installs.every((packages) => succeeds(python, [...PIP, ...packages])))
    return undefined;
  writeFileSync(finished, '');
  return python;
}

const installRecorder = (python: string): boolean =>
  succeeds(python, [...PIP, '--no-deps', '--force-reinstall', join(ROOT, 'python')]);

/** A Python that has the linter, the type checker, pytest, and the recorder as it now is. */
export function pythonWithTools(): string | undefined {
  const python = environment('python-checks', TOOLS.join(), TOOLS);
  return python && installRecorder(python) ? python : undefined;
}

/** One that has PyTorch, TRL, verl, and the recorder as it now is. Throws if it cannot be made. */
export function pythonWithTrainers(): string {
  // pip compiles nothing, so each of Ray's processes would otherwise compile PyTorch again.
  delete process.env.PYTHONDONTWRITEBYTECODE;
  const python = environment(
    'python-interop',
    [readFileSync(REQUIREMENTS, 'utf8'), VERL].join(),
    ['--requirement', REQUIREMENTS],
    ['--no-deps', VERL],
  );
  if (!python || !installRecorder(python))
    throw new Error(
      'The environment for the trainers could not be made. It needs Python 3.11 or 3.12, and PyPI.',
    );
  return python;
}
