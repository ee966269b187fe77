// Trains the built-in models again, into media/warm-start: every task's, or those that are named.
import { mkdirSync } from 'node:fs';
import { installationAt } from '../src/platform/installation';
import { mean } from '../src/rl/statistics';
import { startEngine } from '../src/train/engine/engine';
import { writeModel } from '../src/train/model/model-folder';
import { TASKS } from '../src/train/tasks';
import { trainWarmStart } from '../src/train/warm-start';
import { ROOT, runScript } from './script';

const STEPS = 3000;
const REPORT_EVERY = 250;

runScript(async () => {
  const installation = installationAt(ROOT);
  const engine = await startEngine('auto', installation);
  const named = process.argv.slice(2);
  for (const [name, task] of Object.entries(TASKS)) {
    if (named.length > 0 && !named.includes(name)) continue;
    console.log(`Training ${name} for ${STEPS} steps on the ${engine.name} engine.`);
    const losses: number[] = [];
    const model = trainWarmStart(task, STEPS, (step, loss) => {
      if (losses.push(loss) < REPORT_EVERY) return;
      console.log(`step ${step}: cross-entropy ${mean(losses.splice(0)).toFixed(4)}`);
    });
    mkdirSync(installation.warmStart(name), { recursive: true });
    writeModel(installation.warmStart(name), model);
  }
});
