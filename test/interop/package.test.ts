import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { ROOT } from '../support/files';
import { checkout, expectInstallsAndWorks, inFolder } from '../support/installing';

test('from npm pack, the command line installs, trains and serves its views', async () => {
  const folder = await checkout();
  cpSync(join(ROOT, 'dist'), join(folder, 'dist'), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  const packed = await inFolder(folder, 'npm', 'pack', '--silent');
  await expectInstallsAndWorks(join(folder, packed.trim()));
});
