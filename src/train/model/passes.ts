// Whole sequences through a model, with or without a gradient.
import * as tf from '@tensorflow/tfjs-core';
import { chunks } from '../../rl/chunks';
import { offsetsOf, rowsOf } from '../../rl/ragged';
import { softmax, softmaxGradient, type Distribution } from '../../rl/softmax';
import { gpt2Forward, HEADS, HIDDEN, type ForwardInput, type Weights } from './gpt2';
import { hasHead, withWeights, type Model } from './model';
import { project } from './ops';
import type { Parameters } from './parameters';

/** Bounds the memory of one pass. */
export const PASS_SEQUENCES = 64;

export interface Sequence {
  readonly prompt: readonly number[];
  readonly response: ArrayLike<number>;
}

/** Each array is [response tokens], one sequence after another. It is empty if the model lacks the head. */
export interface TokenOutputs<T> {
  readonly logProb: T;
  readonly entropy: T;
  /** A value head's prediction before the token, or a reward model's score after it. */
  readonly scalar: T;
}

/** Gives a loss's derivatives in what the model computed. The formulas are in src/rl. */
export type LossDerivative = (
  outputs: TokenOutputs<Float32Array>,
) => Partial<TokenOutputs<ArrayLike<number>>>;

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

/** The logits [tokens, vocabulary] and the scalars [tokens, 1], for the heads that the model has. */
function forward(
  model: Model,
  weights: Weights,
  sequences: readonly Sequence[],
): { logits?: tf.Tensor; scalars?: tf.Tensor } {
  const scores = hasHead(model, 'score');
  // A score follows its token, so it stands where the next token would be predicted.
  const input = scores
    ? sequences.map(({ prompt, response }) => ({
        prompt: [...prompt, response[0]],
        response: [...Array.from(response).slice(1), 0],
      }))
    : sequences;
  const { hidden } = gpt2Forward(model.config, weights, teacherForcing(input));
  const through = (name: string): tf.Tensor | undefined =>
    name in weights ? project(hidden, weights[name]) : undefined;
  return { logits: through(HEADS.language), scalars: through(scores ? HEADS.score : HEADS.value) };
}

function readOutputs(
  { logits, scalars }: ReturnType<typeof forward>,
  targets: readonly number[],
  temperature: number,
): TokenOutputs<Float32Array> & { distributions: Distribution[] } {
  const [all, size = 0] = [logits?.dataSync<'float32'>(), logits?.shape[1]];
  const distributions = all
    ? targets.map((_, t) => softmax(all.subarray(t * size, (t + 1) * size), temperature))
    : [];
  return {
    distributions,
    logProb: Float32Array.from(distributions, (d, t) => d.logProbs[targets[t]]),
    entropy: Float32Array.from(distributions, (d) => d.entropy),
    scalar: Float32Array.from(scalars?.dataSync<'float32'>() ?? []),
  };
}

const targetsOf = (sequences: readonly Sequence[]): number[] =>
  sequences.flatMap(({ response }) => Array.from(response));

/** The same outputs, apart for each sequence. */
export function bySequence(
  outputs: TokenOutputs<Float32Array>,
  sequences: readonly Sequence[],
): TokenOutputs<Float32Array>[] {
  const layout = { offsets: offsetsOf(sequences.map(({ response }) => response)) };
  const [logProb, entropy, scalar] = [outputs.logProb, outputs.entropy, outputs.scalar].map(
    (values) => rowsOf(values, layout),
  );
  return sequences.map((_, i) => ({ logProb: logProb[i], entropy: entropy[i], scalar: scalar[i] }));
}

/** Any number of sequences, with no gradient. */
export function evaluateSequences(
  model: Model,
  sequences: readonly Sequence[],
  temperature: number,
): TokenOutputs<Float32Array>[] {
  return chunks(sequences, PASS_SEQUENCES).flatMap((part) =>
    withWeights(model, (weights) =>
      bySequence(readOutputs(forward(model, weights, part), targetsOf(part), temperature), part),
    ),
  );
}

/** One forward and backward pass. Adds the loss's gradient to `gradient`. */
export function accumulateGradient(
  model: Model,
  sequences: readonly Sequence[],
  temperature: number,
  lossDerivative: LossDerivative,
  gradient: Parameters,
): void {
  const size = model.config.vocab_size;
  const targets = targetsOf(sequences);

  // Stands where the loss would: going backwards, it hands the model the closed-form derivative.
  const loss = (heads: ReturnType<typeof forward>): tf.Tensor => {
    const { distributions, ...outputs } = readOutputs(heads, targets, temperature);
    const { logProb, entropy, scalar } = lossDerivative(outputs);
    const inLogits = new Float32Array(distributions.length * size);
    distributions.forEach((d, t) => {
      const row = inLogits.subarray(t * size, (t + 1) * size);
      softmaxGradient(
        d,
        targets[t],
        (logProb?.[t] ?? 0) / temperature,
        (entropy?.[t] ?? 0) / temperature,
        row,
      );
    });
    const inScalars = outputs.scalar.map((_, t) => scalar?.[t] ?? 0);
    const given = [heads.logits, heads.scalars].filter((head) => head !== undefined);
    const gradFunc = (): tf.Tensor[] =>
      given.map((head) => tf.tensor(head === heads.logits ? inLogits : inScalars, head.shape));
    return tf.customGrad(() => ({ value: tf.scalar(0), gradFunc }))(...given);
  };

  withWeights(model, (weights) => {
    const tensors = tf.grads(() => loss(forward(model, weights, sequences)))(
      gradient.parts.map(({ name }) => weights[name]),
    );
    gradient.parts.forEach(({ data }, i) => {
      const values = tensors[i].dataSync();
      for (let k = 0; k < data.length; k++) data[k] += values[k];
    });
  });
}
