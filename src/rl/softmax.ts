/** The next-token distribution at one position. Each array is [vocabulary]. */
export interface Distribution {
  readonly logProbs: Float64Array;
  readonly probs: Float64Array;
  /** H = −Σ p·ln p, in nats. */
  readonly entropy: number;
}

/** p = softmax(logits / temperature). A logit of −Infinity has p = 0 and adds no entropy. */
export function softmax(logits: ArrayLike<number>, temperature = 1): Distribution {
  const size = logits.length;
  let largest = -Infinity;
  for (let k = 0; k < size; k++) largest = Math.max(largest, logits[k]);

  const logProbs = new Float64Array(size);
  const probs = new Float64Array(size);
  let total = 0;
  for (let k = 0; k < size; k++) {
    logProbs[k] = (logits[k] - largest) / temperature;
    probs[k] = Math.exp(logProbs[k]);
    total += probs[k];
  }

  const logTotal = Math.log(total);
  let entropy = 0;
  for (let k = 0; k < size; k++) {
    logProbs[k] -= logTotal;
    probs[k] /= total;
    if (probs[k] !== 0) entropy -= probs[k] * logProbs[k];
  }
  return { logProbs, probs, entropy };
}

/**
 * Carries derivatives in a token's log-prob and in the entropy back to z = logits / temperature:
 *
 *   ∂ln p_token/∂z_k = [k = token] − p_k        ∂H/∂z_k = −p_k·(ln p_k + H)
 */
export function softmaxGradient(
  { probs, logProbs, entropy }: Distribution,
  token: number,
  logProbDerivative: number,
  entropyDerivative: number,
  out: Float32Array | Float64Array,
): void {
  for (let k = 0; k < probs.length; k++) {
    const slope = logProbDerivative + entropyDerivative * (logProbs[k] + entropy);
    out[k] = probs[k] === 0 ? 0 : -probs[k] * slope;
  }
  out[token] += logProbDerivative;
}
