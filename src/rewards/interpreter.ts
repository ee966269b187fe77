import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileError } from '../runs/io/errors';
import { findProgram } from '../runs/io/programs';

/** The editor sets it to the workspace's interpreter. */
export const PYTHON_VARIABLE = 'ROLLSCOPE_PYTHON';

export const pythonOf = (environment: string): string =>
  join(
    environment,
    ...(process.platform === 'win32' ? ['Scripts', 'python.exe'] : ['bin', 'python']),
  );

/** The one that is named, the active environment's, that of a .venv or venv above the file, or the one on PATH. */
export function pythonFor(file: string): string {
  const { [PYTHON_VARIABLE]: named, VIRTUAL_ENV: active } = process.env;
  if (named) return named;
  const environments = active ? [active] : [];
  for (let folder = dirname(file); dirname(folder) !== folder; folder = dirname(folder)) {
    environments.push(join(folder, '.venv'), join(folder, 'venv'));
  }
  const found =
    environments.map(pythonOf).find((python) => existsSync(python)) ??
    findProgram('python3', 'python');
  if (found === undefined) {
    throw fileError(
      file,
      `no Python was found to run it. Select an interpreter in VS Code, or set ${PYTHON_VARIABLE}`,
    );
  }
  return found;
}
