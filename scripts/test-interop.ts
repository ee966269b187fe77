// `npm run test:interop`: the Python package, with real TRL and verl on the CPU, against the viewer.
// With --packaged, it takes dist/ and the VSIX as `npm test` has just left them.

import { PYTEST, pythonWithTrainers, TESTS_WITH_PYTORCH } from './python-tools';
import { run, runScript } from './script';
import { Stages } from './stages';

runScript(async () => {
  const stages = new Stages('interop');
  const python = pythonWithTrainers();
  if (!process.argv.includes('--packaged')) run('npm', ['run', '--silent', 'package']);

  await Promise.all([
    stages.inBackground([['Python tests with PyTorch', python, ...PYTEST, TESTS_WITH_PYTORCH]]),
    stages.vitest('tests with real trainers', 'interop'),
  ]);
  await stages.playwright({ inEditor: 'interop' });
  stages.finish();
});
