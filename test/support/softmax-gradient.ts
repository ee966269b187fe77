/** In float64, what the engine's `logitDerivatives` computes. The reference vectors check this, and this checks that. */
export function logitGradient({ probs, logProbs, entropy }, token, inLogProb, inEntropy) {
  const out = probs.map((p, k) =>
    p === 0 ? 0 : -p * (inLogProb + inEntropy * (logProbs[k] + entropy)),
  );
  out[token] += inLogProb;
  return out;
}
