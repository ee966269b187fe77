// Whole sequences through a model, with or without a gradient.
import { offsetsOf, rowsOf } from '../../rl/ragged';
import { floats, kernels as k } from '../engine/kernels';
import { causalAttention } from './attention';
import { languageHead } from './language-head';
import { chain, product, takeRows, type Pass } from './layers';
import type { Model } from './model';
import { distinct, pack } from './packing';
import type { Parameters } from './parameters';
import { HEADS } from './tensor-names';
import { transformer, withPass } from './transformer';

const PASS_SEQUENCES = 64;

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

export interface PassSettings {
  readonly temperature: number;
  /** Without it, `entropy` is empty. */
  readonly withEntropy: boolean;
}

/** Cuts a list into micro-batches, in order. Each has at least one item, and otherwise fits the model's budget. */
export function inPasses<T>(
  { passTokens }: Model,
  items: readonly T[],
  sequencesOf: (item: T) => readonly Sequence[],
): T[][] {
  const passes: T[][] = [];
  let count = Infinity;
  let longest = 0;
  for (const item of items) {
    const sequences = sequencesOf(item);
    const length = Math.max(
      ...sequences.map(({ prompt, response }) => prompt.length + response.length),
    );
    [count, longest] = [count + sequences.length, Math.max(longest, length)];
    // Attention pads each to the longest.
    if (count > PASS_SEQUENCES || count * longest > passTokens) {
      passes.push([]);
      count = sequences.length;
      longest = length;
    }
    passes[passes.length - 1].push(item);
  }
  return passes;
}

function forward(
  { heads, architecture }: Model,
  pass: Pass,
  sequences: readonly Sequence[],
  settings: PassSettings,
): {
  outputs: TokenOutputs<Float32Array>;
  back: (derivatives: ReturnType<LossDerivative>) => void;
} {
  // A score follows its token. A response's last token is otherwise predicted, and never read.
  const lag = heads.includes('score') ? 0 : 1;
  const packed = pack(
    sequences.map(({ prompt, response }) => [
      ...prompt,
      ...Array.from(response).slice(0, response.length - lag),
    ]),
    architecture.vocabulary,
  );
  const read = distinct(
    sequences.flatMap(({ prompt }, i) => [...packed.paths[i].subarray(prompt.length - lag)]),
  );
  const { hidden, back } = transformer(
    pass,
    { ...packed, outputs: read.values },
    causalAttention(pass, packed),
  );

  const ids = Int32Array.from(sequences.flatMap(({ response }) => Array.from(response)));
  const language = heads.includes('language')
    ? languageHead(pass, hidden, { states: read.places, ids }, settings)
    : undefined;
  const scalarHead = heads.find((head) => head !== 'language');
  const scalars =
    scalarHead && chain(pass, product(pass, HEADS[scalarHead]), takeRows(read.places))(hidden);
  const none = new Float32Array();
  return {
    outputs: {
      logProb: language?.logProb ?? none,
      entropy: language?.entropy ?? none,
      scalar: scalars?.value.dataSync<'float32'>() ?? none,
    },
    back(derivatives) {
      const inScalars = Float32Array.from(ids, (_, t) => derivatives.scalar?.[t] ?? 0);
      const parts = [
        language?.back(derivatives),
        scalars?.back(floats(inScalars, [ids.length, 1])),
      ];
      back(parts.filter((part) => part !== undefined).reduce((a, b) => k.add(a, b)));
    },
  };
}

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
  settings: PassSettings = { temperature: 1, withEntropy: false },
): TokenOutputs<Float32Array>[] {
  return inPasses(model, sequences, (sequence) => [sequence]).flatMap((part) =>
    withPass(model, undefined, (pass) =>
      bySequence(forward(model, pass, part, settings).outputs, part),
    ),
  );
}

/** One forward and backward pass. Adds the loss's gradient to `gradient`. */
export function accumulateGradient(
  model: Model,
  sequences: readonly Sequence[],
  settings: PassSettings,
  lossDerivative: LossDerivative,
  gradient: Parameters,
): void {
  withPass(model, gradient, (pass) => {
    const { outputs, back } = forward(model, pass, sequences, settings);
    back(lossDerivative(outputs));
  });
}
