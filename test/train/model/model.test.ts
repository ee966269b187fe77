import * as tf from '@tensorflow/tfjs-core';
import { beforeAll, describe, expect, test } from 'vitest';
import { MAX_RESPONSE_LENGTH } from '../../../src/config/sections/fields';
import { randomNormal, randomStream } from '../../../src/rl/random';
import { startEngine } from '../../../src/train/engine/engine';
import { installationAt } from '../../../src/train/installation';
import { accumulateGradient } from '../../../src/train/model/passes';
import { readModel } from '../../../src/train/model/model';
import { Parameters } from '../../../src/train/model/parameters';
import { sampleResponses } from '../../../src/train/model/sampler';
import { TASKS } from '../../../src/train/tasks';
import { untrainedModel } from '../../../src/train/warm-start';
import { lacksNative } from '../../support/engines';
import { ROOT } from '../../support/files';

const installation = installationAt(ROOT);
const TEMPERATURE = 0.8;

/** The model's outputs, and the gradient of Σ a·logProb + b·entropy. */
function evaluate(model, sequences, a = [], b = []) {
  const gradient = new Parameters(model.parameters.shapes);
  let outputs;
  const derivative = (given) => {
    outputs = given;
    return {
      logProb: given.logProb.map((_, t) => a[t] ?? 0),
      entropy: given.entropy.map((_, t) => b[t] ?? 0),
    };
  };
  accumulateGradient(model, sequences, TEMPERATURE, derivative, gradient);
  const loss = [...outputs.logProb].reduce(
    (total, p, t) => total + a[t] * p + b[t] * outputs.entropy[t],
    0,
  );
  return { ...outputs, loss, gradient };
}

describe.each(['wasm', 'native'])('on the %s engine', (backend) => {
  const check = test.skipIf(backend === 'native' && lacksNative);
  beforeAll(async () => {
    expect((await startEngine(backend, installation)).name).toBe(backend);
  });

  check("every tensor's gradient matches finite differences", () => {
    const random = randomStream('gradient');
    const model = untrainedModel(TASKS.sums, random);
    const { flat, parts } = model.parameters;
    // Away from the initial zeros and ones, which would hide a term that is left out.
    flat.set(flat.map((weight) => weight + 0.1 * randomNormal(random)));
    // Each ReLU is firmly on or off: a difference taken across its kink is not a derivative.
    for (const { name, data } of parts)
      if (name.endsWith('c_fc.bias')) data.set(data.map((_, k) => (k % 8 ? -6 : 6)));
    const sequences = [
      { prompt: [5, 9, 5], response: [7, 7, 200, 31] },
      { prompt: [44], response: [5, 2] },
      { prompt: [1, 2, 3, 4, 5], response: [9] },
    ];
    const [a, b] = [0, 1].map(() => Array.from({ length: 7 }, () => randomNormal(random)));
    const { gradient } = evaluate(model, sequences, a, b);

    parts.forEach(({ name, data }, i) => {
      const slopes = gradient.parts[i].data;
      const size = Math.hypot(...slopes);
      expect(size, name).toBeGreaterThan(0.01);
      const original = data.slice();
      // Along the gradient, a wrong size shows. Across it, so does a part that is missing.
      const directions = [
        slopes,
        slopes.map(() => randomNormal(random)),
        slopes.map(() => randomNormal(random)),
      ];
      for (const direction of directions) {
        const length = Math.hypot(...direction);
        const step = 2e-3;
        const [ahead, behind] = [step, -step].map((by) => {
          data.set(original.map((weight, k) => weight + (by * direction[k]) / length));
          return evaluate(model, sequences, a, b).loss;
        });
        const claimed = slopes.reduce(
          (total, slope, k) => total + (slope * direction[k]) / length,
          0,
        );
        const error = Math.abs((ahead - behind) / (2 * step) - claimed);
        expect(error, name).toBeLessThan(0.002 + 0.002 * size);
      }
      data.set(original);
    });
  });

  check(
    'sampling with the cache gives the log-probs of a whole forward pass, and frees its tensors',
    () => {
      const model = readModel(installation.warmStart('sums'));
      const prompts = ['3 + 5 + 2 =', '9 + 1 + 7 + 4 =', '2'].map((text) =>
        model.tokenizer.encode(text),
      );
      const settings = { n: 6, maxLength: 12, temperature: TEMPERATURE, topP: 1 };
      const before = tf.memory().numTensors;
      const samples = sampleResponses(model, prompts, settings, randomStream(1));
      expect(new Set(samples.map(({ ids }) => ids.length)).size).toBeGreaterThan(2);

      const sequences = samples.map(({ ids }, i) => ({
        prompt: prompts[Math.floor(i / 6)],
        response: ids,
      }));
      const { logProb, entropy } = evaluate(model, sequences);
      samples
        .flatMap((s) => s.logProbs)
        .forEach((value, t) => expect(value).toBeCloseTo(logProb[t], 3));
      samples
        .flatMap((s) => s.entropies)
        .forEach((value, t) => expect(value).toBeCloseTo(entropy[t], 3));
      expect(tf.memory().numTensors).toBe(before);
    },
  );
});

test('the longest prompt and the longest allowed response fill the positions exactly', () => {
  const { config, tokenizer } = readModel(installation.warmStart('sums'));
  expect(tokenizer.encode('9 + 9 + 9 + 9 =').length + MAX_RESPONSE_LENGTH).toBe(config.n_positions);
});

test('any text survives the tokenizer', () => {
  const { tokenizer } = readModel(installation.warmStart('sums'));
  const text = ' 8, 10 wait Answer: 10\n答案 🙂';
  expect(tokenizer.decode(tokenizer.encode(text))).toBe(text);
  expect(tokenizer.encode(' wait Answer 10')).toHaveLength(3);
});
