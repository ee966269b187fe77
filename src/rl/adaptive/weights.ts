import { counts, rowCount, type Layout } from '../ragged';
import { mean } from '../statistics';

/** [tokens that count] Each token's policy ratio times its rollout's sampling weight. */
export function combinedWeights(layout: Layout, ratio: ArrayLike<number>): number[] {
  const combined: number[] = [];
  for (let row = 0; row < rowCount(layout); row++) {
    for (let t = layout.offsets[row]; t < layout.offsets[row + 1]; t++) {
      if (counts(layout, t)) combined.push(ratio[t] * (layout.weights?.[row] ?? 1));
    }
  }
  return combined;
}

export interface WeightSpread {
  readonly weight_variance: number;
  /** (Σw)² / Σw², as a share of the tokens. It is 1 when all weights are equal. */
  readonly effective_sample_share: number;
}

export function weightSpread(weights: readonly number[]): WeightSpread {
  if (weights.length === 0) return { weight_variance: 0, effective_sample_share: 1 };
  const centre = mean(weights);
  const weight_variance = mean(weights.map((weight) => (weight - centre) ** 2));
  return { weight_variance, effective_sample_share: centre ** 2 / (centre ** 2 + weight_variance) };
}
