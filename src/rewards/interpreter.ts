import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileError } from '../platform/errors';
import { findProgram } from '../platform/programs';

/** The editor sets it to the workspace's interpreter. */
export const PYTHON_VARIABLE = 'ROLLSCOPE_PYTHON';

export function pythonOf(environment: string): string {
  if (process.platform !== 'win32') return join(environment, 'bin', 'python');
  const ofConda = join(environment, 'python.exe');
  return existsSync(ofConda) ? ofConda : join(environment, 'Scripts', 'python.exe');
}

/** The configured interpreter, the active environment's interpreter, or a .venv or venv above the file. */
export function chosenPython(file: string): string | undefined {
  const { [PYTHON_VARIABLE]: named, VIRTUAL_ENV: active } = process.env;
  if (named) return named;
  const environments = active ? [active] : [];
  for (let folder = dirname(file); dirname(folder) !== folder; folder = dirname(folder)) {
    environments.push(join(folder, '.venv'), join(folder, 'venv'));
  }
  return environments.map(pythonOf).find((python) => existsSync(python));
}

/** The chosen interpreter, or else the Python on PATH. */
export function pythonFor(file: string): string {
  const found = chosenPython(file) ?? findProgram('python3', 'python');
  if (found === undefined) {
    throw fileError(
      file,
      `no Python was found to run it. Select an interpreter in VS Code, or set ${PYTHON_VARIABLE}`,
    );
  }
  return found;
}
