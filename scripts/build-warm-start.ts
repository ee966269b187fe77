// Trains the built-in model's warm start again, into media/warm-start.

import { mkdirSync } from 'node:fs';
import { mean } from '../src/rl/statistics';
import { startEngine } from '../src/train/engine/engine';
import { installationAt } from '../src/train/installation';
import { writeModel } from '../src/train/model/model';
import { trainWarmStart } from '../src/train/warm-start';
import { ROOT, runScript } from './script';

const STEPS = 3000;
const REPORT_EVERY = 250;

runScript(async () => {
  const installation = installationAt(ROOT);
  const engine = await startEngine('auto', installation);
  console.log(`Training for ${STEPS} steps on the ${engine.name} engine.`);
  const losses: number[] = [];
  const model = trainWarmStart(STEPS, (step, loss) => {
    if (losses.push(loss) < REPORT_EVERY) return;
    console.log(`step ${step}: cross-entropy ${mean(losses.splice(0)).toFixed(4)}`);
  });
  mkdirSync(installation.warmStart, { recursive: true });
  writeModel(installation.warmStart, model);
});
