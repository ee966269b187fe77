// Trains the reward model that the rlhf preset uses, into media/reward-model. It is the result of
// the reward-model preset, as it stands.
import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { installationAt } from '../src/platform/installation';
import { checkpointFolder, checkpointSteps } from '../src/store/checkpoints';
import { CLI, ROOT, run, runScript } from './script';

const MODEL_FILES = ['config.json', 'model.safetensors', 'tokenizer.json', 'tokenizer_config.json'];

runScript(() => {
  const folder = mkdtempSync(join(tmpdir(), 'rollscope-'));
  // The benchmarks use seeds 1 to 3.
  run(process.execPath, [CLI, 'train', '--preset', 'reward-model', '--seed', '0', '--out', folder]);
  const checkpoint = checkpointFolder(folder, checkpointSteps(folder).at(-1) ?? 0);
  const destination = installationAt(ROOT).rewardModel('sums');
  mkdirSync(destination, { recursive: true });
  for (const name of MODEL_FILES) copyFileSync(join(checkpoint, name), join(destination, name));
  rmSync(folder, { recursive: true });
});
