import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFolder } from '../src/train/engine/native-cache';
import { findProgram } from '../src/runs/io/programs';
import { succeeds } from './script';

const TOOLS = ['ruff==0.17.8', 'mypy==2.5.0'];

/** A Python that has the linter and the type checker, in an environment of its own. */
export function pythonWithTools(): string | undefined {
  const folder = join(cacheFolder(), 'python-tools');
  const python = join(
    folder,
    ...(process.platform === 'win32' ? ['Scripts', 'python.exe'] : ['bin', 'python']),
  );
  const finished = join(folder, TOOLS.join(' '));
  if (existsSync(finished)) return python;
  const system = findProgram('python3', 'python');
  const made = system !== undefined && succeeds(system, ['-m', 'venv', '--clear', folder]);
  if (
    !made ||
    !succeeds(python, ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', ...TOOLS])
  )
    return undefined;
  writeFileSync(finished, '');
  return python;
}
