// From hidden states to tokens' log-probs and back, a chunk at a time, so that a pass's logits are
// never all held.

import * as tf from '@tensorflow/tfjs-core';
import { floats, integers, kernels as k } from '../engine/kernels';
import { chain, product, scaled, type Layer, type Pass } from './layers';
import { tensorNames } from './tensor-names';

type Tensor = tf.Tensor;

/** 64 MB. */
const CHUNK_LOGITS = 2 ** 24;
/** Later chunks are computed again on the way back. */
const KEPT_CHUNKS = 4;

/** [states, width] → z = logits / temperature */
export function logitsLayer(pass: Pass, temperature: number): Layer {
  const head = product(pass, tensorNames(pass.architecture).languageHead);
  return temperature === 1 ? head : chain(pass, scaled(1 / temperature), head);
}

/** [states, 1] H = −Σ p·ln p, in nats, with its sign turned. */
const negativeEntropy = (probs: Tensor, logProbs: Tensor): Tensor =>
  k.sumEach(k.mul(probs, logProbs));

export const entropiesOf = (probs: Tensor, logProbs: Tensor): Float32Array =>
  negativeEntropy(probs, logProbs)
    .dataSync<'float32'>()
    .map((value) => 0 - value);

/** Tokens that follow hidden states. One state can have several. */
export interface Targets {
  /** [targets] Indexes of the states. */
  readonly states: Int32Array;
  readonly ids: Int32Array;
}

/** Each is [targets]. */
export interface TargetDerivatives {
  readonly logProb?: ArrayLike<number> | undefined;
  readonly entropy?: ArrayLike<number> | undefined;
}

/**
 * Carries derivatives in tokens' log-probs and in the entropies back to z:
 *
 *   ∂ln p_token/∂z_k = [k = token] − p_k        ∂H/∂z_k = −p_k·(ln p_k + H)
 */
export function logitDerivatives(
  logProbs: Tensor,
  { states, ids }: Targets,
  { logProb, entropy }: TargetDerivatives,
): Tensor {
  const [count, size = 0] = logProbs.shape;
  const byState = (values: ArrayLike<number> | undefined): Float32Array => {
    const sums = new Float32Array(count);
    states.forEach((state, t) => (sums[state] += values?.[t] ?? 0));
    return sums;
  };
  const probs = k.exp(logProbs);
  const inEntropy = byState(entropy);
  let slopes = floats(byState(logProb), [count, 1]);
  if (inEntropy.some(Boolean)) {
    const surprise = k.sub(logProbs, negativeEntropy(probs, logProbs));
    slopes = k.add(k.mul(surprise, floats(inEntropy, [count, 1])), slopes);
  }
  const own = floats(Float32Array.from(ids, (_, t) => logProb?.[t] ?? 0));
  const chosen = k.scatter(own, integers(ids.map((id, t) => states[t] * size + id)), count * size);
  return k.sub(k.reshape(chosen, [count, size]), k.mul(probs, slopes));
}

export interface LanguageOutput {
  /** [targets] */
  readonly logProb: Float32Array;
  /** Empty unless it was asked for. */
  readonly entropy: Float32Array;
  /** Gives the derivative in the hidden states. */
  readonly back: (derivatives: TargetDerivatives) => Tensor;
}

export function languageHead(
  pass: Pass,
  hidden: Tensor,
  targets: Targets,
  { temperature, withEntropy }: { readonly temperature: number; readonly withEntropy: boolean },
): LanguageOutput {
  const { vocabulary } = pass.architecture;
  const count = hidden.shape[0];
  const size = Math.max(Math.floor(CHUNK_LOGITS / vocabulary), 1);
  const logProb = new Float32Array(targets.ids.length);
  const entropy = new Float32Array(withEntropy ? logProb.length : 0);
  const chunkCount = Math.ceil(count / size);

  const backs = Array.from({ length: chunkCount }, (_, chunk) => {
    const [from, to] = [chunk, chunk + 1].map((edge) => Math.floor((edge * count) / chunkCount));
    const mine = Int32Array.from(targets.ids.keys()).filter(
      (t) => targets.states[t] >= from && targets.states[t] < to,
    );
    const own = {
      states: mine.map((t) => targets.states[t] - from),
      ids: mine.map((t) => targets.ids[t]),
    };
    const compute = (): ReturnType<Layer> => {
      const { value, back } = logitsLayer(
        pass,
        temperature,
      )(chunkCount === 1 ? hidden : k.slice(hidden, 0, from, to - from));
      return { value: k.logSoftmax(value), back };
    };

    let kept: ReturnType<Layer> | undefined;
    pass.scoped(() => {
      const output = compute();
      const picks = integers(own.ids.map((id, i) => own.states[i] * vocabulary + id));
      const picked = k.gather(k.reshape(output.value, [-1]), picks);
      picked.dataSync().forEach((value, i) => (logProb[mine[i]] = value));
      if (withEntropy) {
        const entropies = entropiesOf(k.exp(output.value), output.value);
        mine.forEach((t, i) => (entropy[t] = entropies[own.states[i]]));
      }
      if (chunk < KEPT_CHUNKS) pass.save((kept = output).value);
      return picked;
    });

    return (derivatives: TargetDerivatives): Tensor =>
      tf.tidy(() => {
        const { value, back } = kept ?? compute();
        const [a, b] = [derivatives.logProb, derivatives.entropy].map(
          (all) => all && Array.from(mine, (t) => all[t]),
        );
        const dz = logitDerivatives(value, own, { logProb: a, entropy: b });
        value.dispose();
        return back(dz);
      });
  });

  return {
    logProb,
    entropy,
    back(derivatives) {
      const parts = backs.map((back) => back(derivatives));
      return parts.length === 1 ? parts[0] : k.concat(parts, 0);
    },
  };
}
