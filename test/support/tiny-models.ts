// Models with random weights, and a loss to differentiate through them.
import { randomNormal } from '../../src/rl/random';
import { architectureOf } from '../../src/train/model/architecture';
import { frozenModel, fullModel, loraModel } from '../../src/train/model/model';
import { Parameters } from '../../src/train/model/parameters';
import { accumulateGradient } from '../../src/train/model/passes';

export const TEMPERATURE = 0.8;

/** The model's outputs, and the gradient of Σ a·logProb + b·entropy. */
export function evaluate(model, sequences, a = [], b = []) {
  const gradient = new Parameters(model.parameters.shapes);
  let outputs;
  const derivative = (given) => {
    outputs = given;
    return {
      logProb: given.logProb.map((_, t) => a[t] ?? 0),
      entropy: given.entropy.map((_, t) => b[t] ?? 0),
    };
  };
  accumulateGradient(
    model,
    sequences,
    { temperature: TEMPERATURE, withEntropy: true },
    derivative,
    gradient,
  );
  const loss = [...outputs.logProb].reduce(
    (total, p, t) => total + a[t] * p + b[t] * outputs.entropy[t],
    0,
  );
  return { ...outputs, loss, gradient };
}

export const GPT2 = {
  model_type: 'gpt2',
  vocab_size: 210,
  n_positions: 9,
  n_embd: 16,
  n_layer: 2,
  n_head: 2,
};

function drawn(config, random) {
  const read = (name, shape) =>
    Float32Array.from({ length: shape.reduce((a, b) => a * b) }, () =>
      /(ln_\w|norm)\.weight/.test(name) ? 1 : 0.25 * randomNormal(random),
    );
  return { architecture: architectureOf(config, 'config.json'), weights: { read } };
}

export const whole = (config) => (random) => fullModel(drawn(config, random), ['language']);
export const adapted = (config, targets) => (random) =>
  loraModel(
    frozenModel(drawn(config, random), 'language'),
    ['language'],
    { rank: 2, alpha: 6, targets },
    random,
  );
