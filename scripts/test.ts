// `npm test`: every check that needs no PyTorch, with the set-up that each needs.

import { existsSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pythonWithTools } from './python-tools';
import { CLI, ROOT, run, runScript, succeeds } from './script';
import { RESULTS, Stages } from './stages';

const PYTHON_FOLDERS = ['scripts', 'src/rewards', 'media/templates', 'examples'];

runScript(async () => {
  const stages = new Stages('main');
  rmSync(RESULTS, { recursive: true, force: true });
  run('npm', ['run', '--silent', 'package']);
  if (!succeeds(process.execPath, [CLI, 'setup-native']))
    stages.skip('the tests on the native engine, which is not set up');

  const python = pythonWithTools();
  if (!python) stages.skip('the checks and tests of Python code, which need python3 and pip');
  const mypy = [
    '--ignore-missing-imports',
    '--disallow-untyped-defs',
    '--cache-dir',
    join(RESULTS, 'mypy'),
  ];
  await stages.sideBySide(
    [['lint', 'npm', 'run', '--silent', 'lint']],
    [
      ['types', 'npm', 'run', '--silent', 'typecheck'],
      ...(python
        ? [
            ...stages.ruff(python, PYTHON_FOLDERS),
            ['Python types', python, '-m', 'mypy', ...mypy, ...PYTHON_FOLDERS] as const,
          ]
        : []),
    ],
  );
  stages.vitest('unit tests', 'unit');
  await stages.inEditor('e2e');

  // These are no part of the project, so CI may lack them.
  if (!existsSync(resolve(ROOT, process.env.ROLLSCOPE_SAMPLE_LOGS ?? '../shared/logs')))
    console.log('SKIPPED: the sample logs, whose folder was not found.');
  stages.finish();
});
