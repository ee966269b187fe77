// `npm run test:interop`: the Python package, with real TRL and verl on the CPU, against the viewer.

import { join } from 'node:path';
import { pythonWithTools, pythonWithTrainers } from './python-tools';
import { run, runScript } from './script';
import { RESULTS, Stages } from './stages';

runScript(async () => {
  const stages = new Stages('interop');
  const python = pythonWithTrainers();
  const tools = pythonWithTools() ?? python;
  run('npm', ['run', '--silent', 'package']);

  const mypy = ['--config-file', 'python/pyproject.toml', '--python-executable', python];
  await stages.sideBySide(
    [
      ...stages.ruff(tools, ['python', 'test']),
      [
        'Python types',
        tools,
        '-m',
        'mypy',
        ...mypy,
        '--cache-dir',
        join(RESULTS, 'mypy-interop'),
        'python/rollscope',
      ],
    ],
    [['Python tests', python, '-m', 'pytest', '--quiet', '-p', 'no:cacheprovider', 'python/tests']],
  );
  stages.vitest('tests with real trainers', 'interop');
  await stages.inEditor('interop');
  stages.finish();
});
