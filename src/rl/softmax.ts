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
