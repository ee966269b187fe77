// Records the run that Open Example Run shows, into media/example-run.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeJson } from '../src/platform/atomic';
import { readAttempt } from '../src/store/attempt';
import * as layout from '../src/store/layout';
import { CLI, ROOT, run, runScript } from './script';

const FOLDER = join(ROOT, 'media', 'example-run');
/** Half the preset's batch, to keep the VSIX small. */
const SETTINGS = [
  'name=example',
  'train_batch_size=8',
  'gen_batch_size=12',
  'ppo_mini_batch_size=2',
  'val_max_samples=64',
];

runScript(() => {
  rmSync(FOLDER, { recursive: true, force: true });
  run(process.execPath, [
    CLI,
    'train',
    '--preset',
    'dapo',
    '--steps',
    '20',
    '--out',
    FOLDER,
    ...SETTINGS.flatMap((s) => ['--set', s]),
  ]);

  // It is only ever viewed, and should say nothing of the machine that recorded it.
  const attempt = layout.attemptFolder(FOLDER, 1);
  rmSync(join(FOLDER, layout.CHECKPOINTS_FOLDER), { recursive: true });
  rmSync(join(attempt, layout.HEARTBEAT_FILE));
  writeJson(join(attempt, layout.ATTEMPT_FILE), {
    ...readAttempt(attempt),
    run_path: undefined,
    git_commit: undefined,
  });
});
