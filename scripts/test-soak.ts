// `npm run test:soak`: the tests that take too long to run on every change.

import { run, runScript } from './script';
import { Stages } from './stages';

runScript(async () => {
  const stages = new Stages('soak');
  run('npm', ['run', '--silent', 'package']);
  stages.setUpNativeEngine();
  await stages.vitest('long tests', 'soak');
  await stages.playwright({ inEditor: 'soak' });
  stages.finish();
});
