// Each method's whole loss, written out here, against the gradient that its update used. Adam's first
// moment gives that gradient away: m ← 0.9·m + 0.1·g.
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { installationAt } from '../../src/platform/installation';
import { startEngine } from '../../src/train/engine/engine';
import { fullModel } from '../../src/train/model/model';
import { openModel, restoreModel } from '../../src/train/model/model-folder';
import { Parameters } from '../../src/train/model/parameters';
import { evaluateSequences } from '../../src/train/model/passes';
import { WeightFiles } from '../../src/train/model/weight-files';
import { presetFlags } from '../support/cli';
import { sharedRun } from '../support/shared-runs';
import { ROOT } from '../support/files';
import { byKey, mean, sum } from '../support/recompute';
import { readStepFile, tokenLosses } from '../support/step-file';

beforeAll(() => startEngine('wasm', installationAt(ROOT)));

const softplus = (x) => Math.log1p(Math.exp(x));
const pairs = (file, outputs, of) =>
  byKey([...file.rollouts.keys()], (i) => file.rollouts[i].group).map((pair) =>
    pair.map((i) => of(outputs[i], file.rollouts[i])),
  );

function ppoLoss(file, outputs) {
  const terms = file.uses.map((use) => {
    const { logProb, entropy, scalar } = outputs[use.rollout];
    const { refLogProbs, values, returns } = file.rollouts[use.rollout];
    const others = [...logProb].map((p, t) => {
      const held = Math.min(Math.max(scalar[t], values[t] - 0.5), values[t] + 0.5);
      const squared = Math.max((scalar[t] - returns[t]) ** 2, (held - returns[t]) ** 2);
      return (
        2 * (Math.exp(refLogProbs[t] - p) - (refLogProbs[t] - p) - 1) +
        0.7 * squared -
        0.3 * entropy[t]
      );
    });
    return (
      sum(tokenLosses(file, { ...use, logProbs: [...logProb] }).map(({ loss }) => loss)) +
      (use.weight * sum(others)) / use.batch.denominator
    );
  });
  return sum(terms);
}

test.each([
  [
    'a2c',
    {
      use_kl_loss: true,
      kl_loss_coef: 2,
      vf_coef: 0.7,
      entropy_coeff: 0.3,
      'sampler.enable': true,
      'critic.optim.lr': 0.02,
      clip_ratio: 100,
    },
    ppoLoss,
  ],
  ['sft', {}, (_, outputs) => -mean(outputs.flatMap(({ logProb }) => [...logProb]))],
  [
    'dpo',
    { beta: 0.5, lr: 3e-4 },
    (file, outputs) =>
      mean(
        pairs(file, outputs, ({ logProb }, r) => sum([...logProb]) - sum(r.refLogProbs)).map(
          ([a, b]) => softplus(-0.5 * (a - b)),
        ),
      ),
  ],
  [
    'reward-model',
    { 'critic.optim.lr': 0.02 },
    (file, outputs) =>
      mean(
        pairs(file, outputs, ({ scalar }) => scalar.at(-1)).map(
          ([a, b]) => softplus(b - a) + 0.01 * (a + b) ** 2,
        ),
      ),
  ],
])('%s follows the gradient of its loss', async (preset, settings, lossOf) => {
  // In a child process, since this one has its own copy of TensorFlow.js.
  const run = await sharedRun(
    presetFlags(preset, 2, { ...settings, save_freq: 1, grad_clip: 1e9 }),
  );
  const file = readStepFile(run, 2);
  const folders = [1, 2].map((step) => join(run, 'checkpoints', `step-00000${step}`));
  const stored = openModel(folders[0]);
  const model = fullModel(stored, stored.heads);
  restoreModel(folders[0], model);
  const [before, after] = folders.map((folder) =>
    new Parameters(model.parameters.shapes).read(
      new WeightFiles([join(folder, 'adam_first.safetensors')]),
    ),
  );
  const sequences = file.rollouts.map(({ prompt, ids }) => ({
    prompt: model.tokenizer.encode(prompt),
    response: ids,
  }));

  // No ReLU lies after these, so the loss is smooth in them. model.test.ts covers the layers below.
  const last = model.parameters.parts.filter(({ name }) => /ln_f|head|score/.test(name));
  for (const { name, data } of last) {
    const moments = [before, after].map(
      ({ parts }) => parts.find((part) => part.name === name).data,
    );
    const gradient = Array.from(data, (_, k) => (moments[1][k] - 0.9 * moments[0][k]) / 0.1);
    const size = Math.sqrt(sum(gradient.map((g) => g * g)));
    const original = data.slice();
    const [ahead, behind] = [0.01, -0.01].map((by) => {
      data.set(original.map((weight, k) => weight + (by * gradient[k]) / size));
      return lossOf(
        file,
        evaluateSequences(model, sequences, { temperature: 1, withEntropy: true }),
      );
    });
    data.set(original);
    expect(size, name).toBeGreaterThan(1e-4);
    expect((ahead - behind) / 0.02 / size, name).toBeCloseTo(1, 2);
  }
});
