import * as tf from '@tensorflow/tfjs-core';
import { softmax, softmaxGradient } from '../../rl/softmax';
import { gpt2Forward, HIDDEN, type ForwardInput } from './gpt2';
import { withWeights, type Model } from './model';
import type { Parameters } from './parameters';

export interface Sequence {
  readonly prompt: readonly number[];
  readonly response: ArrayLike<number>;
}

/** Each array is [response tokens], one sequence after another. */
export interface TokenOutputs<T> {
  readonly logProb: T;
  readonly entropy: T;
}

/** Gives a loss's derivatives in what the model computed. The formulas are in src/rl. */
export type LossDerivative = (
  outputs: TokenOutputs<Float32Array>,
) => TokenOutputs<ArrayLike<number>>;

/** Padded on the right, where a causal mask keeps the padding from every real token. */
function teacherForcing(sequences: readonly Sequence[]): ForwardInput {
  const rows = sequences.length;
  // A response's last token is predicted, and never read.
  const length = Math.max(...sequences.map((s) => s.prompt.length + s.response.length - 1));
  const ids = new Int32Array(rows * length);
  const outputs: number[] = [];
  sequences.forEach(({ prompt, response }, row) => {
    ids.set([...prompt, ...Array.from(response).slice(0, -1)], row * length);
    for (let t = 0; t < response.length; t++) outputs.push(row * length + prompt.length - 1 + t);
  });
  const causal = Float32Array.from({ length: length * length }, (_, i) =>
    i % length > i / length ? HIDDEN : 0,
  );
  return {
    rows,
    length,
    ids,
    positions: ids.map((_, i) => i % length),
    mask: tf.tensor(causal, [length, length]),
    outputs: Int32Array.from(outputs),
  };
}

/** One forward and backward pass. Adds the loss's gradient to `gradient`. */
export function accumulateGradient(
  model: Model,
  sequences: readonly Sequence[],
  temperature: number,
  lossDerivative: LossDerivative,
  gradient: Parameters,
): void {
  const vocabulary = model.config.vocab_size;
  const targets = sequences.flatMap(({ response }) => Array.from(response));
  const row = (all: Float32Array, t: number): Float32Array =>
    all.subarray(t * vocabulary, (t + 1) * vocabulary);

  const logitDerivative = (logits: Float32Array): Float32Array => {
    const distributions = targets.map((_, t) => softmax(row(logits, t), temperature));
    const { logProb, entropy } = lossDerivative({
      logProb: Float32Array.from(distributions, (d, t) => d.logProbs[targets[t]]),
      entropy: Float32Array.from(distributions, (d) => d.entropy),
    });
    const derivative = new Float32Array(logits.length);
    distributions.forEach((d, t) => {
      softmaxGradient(
        d,
        targets[t],
        logProb[t] / temperature,
        entropy[t] / temperature,
        row(derivative, t),
      );
    });
    return derivative;
  };

  // Stands where the loss would: going backwards, it hands the model the closed-form derivative.
  const loss = tf.customGrad((input) => {
    const logits = input as tf.Tensor;
    const derivative = logitDerivative(logits.dataSync<'float32'>());
    return { value: tf.scalar(0), gradFunc: () => tf.tensor(derivative, logits.shape) };
  });

  withWeights(model, (weights) => {
    const input = teacherForcing(sequences);
    const forward = (): tf.Tensor => loss(gpt2Forward(model.config, weights, input).logits);
    const tensors = tf.grads(forward)(gradient.parts.map(({ name }) => weights[name]));
    gradient.parts.forEach(({ data }, i) => {
      const values = tensors[i].dataSync();
      for (let k = 0; k < data.length; k++) data[k] += values[k];
    });
  });
}
