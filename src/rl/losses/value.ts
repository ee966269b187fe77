import { aggregate, type Aggregation } from '../aggregation';
import { tokenCount, type Layout } from '../ragged';
import { clamp, maskedMean } from '../statistics';

/** Each array is [tokens]. */
export interface ValueBatch extends Layout {
  /** The value head's predictions now. */
  readonly vpreds: ArrayLike<number>;
  /** Its predictions when the rollout was sampled. */
  readonly values: ArrayLike<number>;
  readonly returns: ArrayLike<number>;
}

/**
 * PPO's clipped value loss: ½·max((v − R)², (v' − R)²), with v' = clamp(v, old − e, old + e).
 * The derivative in v is v − R, and 0 where the clipped term is the larger.
 */
export function valueLoss(
  batch: ValueBatch,
  clipRange: number,
  aggregation: Aggregation,
): { vf_loss: number; vf_clipfrac: number; grad_vpreds: Float64Array } {
  const losses = new Float64Array(tokenCount(batch));
  const clipped = new Uint8Array(losses.length);
  const grad_vpreds = new Float64Array(losses.length);
  for (let t = 0; t < losses.length; t++) {
    const clippedValue = clamp(
      batch.vpreds[t],
      batch.values[t] - clipRange,
      batch.values[t] + clipRange,
    );
    const error = batch.vpreds[t] - batch.returns[t];
    const clippedError = clippedValue - batch.returns[t];
    clipped[t] = Number(clippedError ** 2 > error ** 2);
    losses[t] = 0.5 * Math.max(error ** 2, clippedError ** 2);
    grad_vpreds[t] = clipped[t] ? 0 : error;
  }
  return {
    vf_loss: aggregate({ ...batch, values: losses }, aggregation, grad_vpreds),
    vf_clipfrac: maskedMean({ ...batch, values: clipped }),
    grad_vpreds,
  };
}
