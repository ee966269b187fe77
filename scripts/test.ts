// `npm test`: every check that needs no PyTorch and is no long soak, with the set-up that each needs.

import { existsSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { PYTEST, pythonWithTools, TESTS_WITH_PYTORCH } from './python-tools';
import { ROOT, run, runScript } from './script';
import { RESULTS, Stages, type Stage } from './stages';

const PYTHON_SCRIPTS = ['scripts', 'src/rewards', 'media/templates', 'examples'];

function pythonStages(python: string): Stage[] {
  const linted = ['--no-cache', 'python', 'test', ...PYTHON_SCRIPTS];
  const mypy = ['-m', 'mypy', '--cache-dir', join(ROOT, 'node_modules', '.cache', 'mypy')];
  return [
    ['Python lint', python, '-m', 'ruff', 'check', ...linted],
    ['Python format', python, '-m', 'ruff', 'format', '--check', ...linted],
    [
      'Python types of the scripts',
      python,
      ...mypy,
      '--ignore-missing-imports',
      '--disallow-untyped-defs',
      ...PYTHON_SCRIPTS,
    ],
    [
      'Python types of the package',
      python,
      ...mypy,
      '--config-file',
      'python/pyproject.toml',
      'python/rollscope',
    ],
    ['Python tests', python, ...PYTEST, 'python/tests', `--ignore=${TESTS_WITH_PYTORCH}`],
  ];
}

runScript(async () => {
  const stages = new Stages('main');
  rmSync(RESULTS, { recursive: true, force: true });
  run('npm', ['run', '--silent', 'package']);
  stages.setUpNativeEngine();
  const python = pythonWithTools();
  if (!python) stages.skip('the checks and tests of Python code, which need python3 and pip');

  // The checks use the time that the unit tests spend waiting for processes.
  await Promise.all([
    stages.inBackground([
      ['types', 'npm', 'run', '--silent', 'typecheck'],
      ['lint', 'npm', 'run', '--silent', 'lint'],
      ...(python ? pythonStages(python) : []),
    ]),
    stages.vitest('unit tests', 'unit', 'engine'),
  ]);
  await stages.playwright({ inEditor: 'e2e', inBrowser: 'views' });

  // These are no part of the project, so CI may lack them.
  if (!existsSync(resolve(ROOT, process.env.ROLLSCOPE_SAMPLE_LOGS ?? '../shared/logs')))
    console.log('SKIPPED: the sample logs, whose folder was not found.');
  stages.finish();
});
