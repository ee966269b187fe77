// The layers, each with its gradient written out. The ones that TensorFlow.js derives take several
// times as many ops, and would hold every tensor to the end of the pass.

import * as tf from '@tensorflow/tfjs-core';
import { integers, kernels as k, scalar } from '../engine/kernels';
import type { Architecture } from './architecture';
import { loraNames } from './lora';
import type { Linear } from './tensor-names';

type Tensor = tf.Tensor;

/** One pass through a model. */
export interface Pass {
  readonly architecture: Architecture;
  readonly weights: ReadonlyMap<string, Tensor>;
  /** α / rank, for the weights' LoRA pairs. */
  readonly loraScale: number;
  /** Marks what the way back needs. */
  readonly save: (...tensors: Tensor[]) => void;
  /** Runs `work`, and frees all that it made but its result and what it saved. */
  readonly scoped: (work: () => Tensor) => Tensor;
  /** Adds to a weight's gradient. For one that is frozen, it computes nothing. */
  readonly train: (name: string, gradient: () => Tensor) => void;
}

export interface Output {
  readonly value: Tensor;
  /** From a derivative in `value` to that in the layer's input. */
  readonly back: (dy: Tensor) => Tensor;
}

/** Takes [tokens, width]. */
export type Layer = (x: Tensor) => Output;

export function weightOf({ weights }: Pass, name: string): Tensor {
  const weight = weights.get(name);
  if (!weight) throw new Error(`The model has no ${name}.`);
  return weight;
}

/** Each layer's scratch tensors are freed as soon as it is done, both ways. */
export const chain =
  (pass: Pass, ...layers: Layer[]): Layer =>
  (x) => {
    const backs: Output['back'][] = [];
    const value = layers.reduce(
      (input, layer) =>
        pass.scoped(() => {
          const output = layer(input);
          backs.unshift(output.back);
          return output.value;
        }),
      x,
    );
    return { value, back: (dy) => backs.reduce((d, back) => tf.tidy(() => back(d)), dy) };
  };

export const residual =
  (layer: Layer): Layer =>
  (x) => {
    const { value, back } = layer(x);
    return { value: k.add(x, value), back: (dy) => k.add(dy, back(dy)) };
  };

/** Several layers on one input, with their outputs side by side. */
export const beside =
  (layers: readonly Layer[]): Layer =>
  (x) => {
    const outputs = layers.map((layer) => layer(x));
    if (outputs.length === 1) return outputs[0];
    const widths = outputs.map(({ value }) => value.shape[1] ?? 0);
    return {
      value: k.concat(
        outputs.map(({ value }) => value),
        1,
      ),
      back(dy) {
        let end = 0;
        const parts = outputs.map(({ back }, i) =>
          back(k.slice(dy, 1, (end += widths[i]) - widths[i], widths[i])),
        );
        return parts.reduce((a, b) => k.add(a, b));
      },
    };
  };

/** gate(x) ⊙ other(x) */
export const gated =
  (pass: Pass, gate: Layer, other: Layer): Layer =>
  (x) => {
    const a = gate(x);
    const b = other(x);
    pass.save(a.value, b.value);
    return {
      value: k.mul(a.value, b.value),
      back: (dy) => k.add(a.back(k.mul(dy, b.value)), b.back(k.mul(dy, a.value))),
    };
  };

/** x·W, for a weight of [in, out], or x·Wᵀ for one of [out, in]. */
export const product =
  (pass: Pass, name: string, transposed = true): Layer =>
  (x) => {
    const weight = weightOf(pass, name);
    pass.save(x);
    return {
      value: k.matMul(x, weight, false, transposed),
      back(dy) {
        pass.train(name, () => (transposed ? k.matMul(dy, x, true) : k.matMul(x, dy, true)));
        return k.matMul(dy, weight, false, !transposed);
      },
    };
  };

const biased =
  (pass: Pass, name: string): Layer =>
  (x) => ({
    value: k.addRow(x, weightOf(pass, name)),
    back(dy) {
      pass.train(name, () => k.sumRows(dy));
      return dy;
    },
  });

export const scaled =
  (factor: number): Layer =>
  (x) => ({ value: k.mul(x, scalar(factor)), back: (dy) => k.mul(dy, scalar(factor)) });

/** x·W + bias, and with LoRA + (α / rank)·x·Aᵀ·Bᵀ. */
export function linear(pass: Pass, { name, hasBias }: Linear): Layer {
  const weighted = product(pass, `${name}.weight`, pass.architecture.family !== 'gpt2');
  const base = hasBias ? chain(pass, weighted, biased(pass, `${name}.bias`)) : weighted;
  const [a, b] = loraNames(name);
  if (!pass.weights.has(a)) return base;
  const adapter = chain(pass, product(pass, a), scaled(pass.loraScale), product(pass, b));
  return (x) => {
    const plain = base(x);
    const change = adapter(x);
    return {
      value: k.add(plain.value, change.value),
      back: (dy) => k.add(plain.back(dy), change.back(dy)),
    };
  };
}

/**
 * GPT-2's layer norm: x̂ = (x − mean) / sqrt(variance + ε), then x̂·gain + bias. Llama's RMS norm is
 * the same, with no mean taken off and no bias.
 */
export function norm(pass: Pass, name: string): Layer {
  const { family, width, epsilon } = pass.architecture;
  const normalised: Layer = (x) => {
    const mean = (t: Tensor): Tensor => k.mul(k.sumEach(t), scalar(1 / width));
    const centre = (t: Tensor): Tensor => (family === 'gpt2' ? k.sub(t, mean(t)) : t);
    const gain = weightOf(pass, `${name}.weight`);
    const centred = centre(x);
    const inverse = k.rsqrt(k.add(mean(k.mul(centred, centred)), scalar(epsilon)));
    const normal = k.mul(centred, inverse);
    pass.save(normal, inverse);
    return {
      value: k.mul(normal, gain),
      back(dy) {
        pass.train(`${name}.weight`, () => k.sumRows(k.mul(dy, normal)));
        const dNormal = k.mul(dy, gain);
        return k.mul(k.sub(centre(dNormal), k.mul(normal, mean(k.mul(dNormal, normal)))), inverse);
      },
    };
  };
  return family === 'gpt2' ? chain(pass, normalised, biased(pass, `${name}.bias`)) : normalised;
}

/** tanh's form of GELU is x·σ(x·(a + b·x²)). */
const GELU_A = 2 * Math.sqrt(2 / Math.PI);
const GELU_B = GELU_A * 0.044715;

export const activation =
  (pass: Pass): Layer =>
  (x) => {
    if (pass.architecture.activation === 'relu') {
      const value = k.relu(x);
      pass.save(value);
      return { value, back: (dy) => k.reluGradient(dy, value) };
    }
    // SiLU is x·σ(x).
    const isGelu = pass.architecture.activation === 'gelu';
    const timesCubic = (t: Tensor, b: number): Tensor =>
      isGelu ? k.mul(t, k.add(k.mul(k.mul(x, x), scalar(b)), scalar(GELU_A))) : t;
    const gate = k.sigmoid(timesCubic(x, GELU_B));
    pass.save(x, gate);
    return {
      value: k.mul(x, gate),
      back: (dy) => k.mul(dy, k.add(gate, k.sigmoidGradient(timesCubic(x, 3 * GELU_B), gate))),
    };
  };

/** [rows, width] → [indexes, width] */
export const takeRows =
  (indexes: Int32Array): Layer =>
  (x) => ({
    value: k.gather(x, integers(indexes)),
    back: (dy) => k.scatter(dy, integers(indexes), x.shape[0]),
  });
