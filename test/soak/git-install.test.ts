import { pathToFileURL } from 'node:url';
import { test } from 'vitest';
import { checkout, expectInstallsAndWorks, inFolder } from '../support/installing';

test('from a git URL, the command line installs, trains and serves its views', async () => {
  const folder = await checkout();
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'all']])
    await inFolder(folder, 'git', ...args);
  await expectInstallsAndWorks(`git+${pathToFileURL(folder)}`);
}, 600_000);
