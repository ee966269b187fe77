// A soft clip: tanh bends the ratio towards its bound, so the gradient fades instead of stopping.

/** One rollout. Each array has an entry for each token. */
interface Rollout {
  log_prob: number[];
  old_log_prob: number[];
  advantages: number[];
}

export function policy_loss(
  { log_prob, old_log_prob, advantages }: Rollout,
  { clip_ratio_low, clip_ratio_high }: { clip_ratio_low: number; clip_ratio_high: number },
): { loss: number[]; derivative: number[] } {
  const tokens = log_prob.map((logProb, t) => {
    const ratio = Math.exp(logProb - old_log_prob[t]);
    const width = ratio > 1 ? clip_ratio_high : clip_ratio_low;
    const bent = Math.tanh((ratio - 1) / width);
    return {
      loss: -advantages[t] * (1 + width * bent),
      derivative: -advantages[t] * (1 - bent ** 2) * ratio,
    };
  });
  return {
    loss: tokens.map((token) => token.loss),
    derivative: tokens.map((token) => token.derivative),
  };
}
