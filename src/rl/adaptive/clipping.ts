import { aggregationFor } from '../aggregation';
import { evaluatePolicyLoss, tokenLossBuffers, type PolicyBatch } from '../losses/policy-loss';
import { vanillaLoss } from '../losses/vanilla';
import { requireEach } from '../options';
import { checkShapes, tokenCount } from '../ragged';
import { clamp, mean } from '../statistics';
import { combinedWeights, weightSpread, type WeightSpread } from './weights';

export interface AdaptiveClippingOptions {
  /** The default is 0.2. */
  readonly initial_clip_range?: number | undefined;
  /** How far one adaptation moves the range. The default is 0.01. */
  readonly adaptation_rate?: number | undefined;
  /** The defaults are 0.05 and 0.5. */
  readonly min_clip_range?: number | undefined;
  readonly max_clip_range?: number | undefined;
  /** The default is 0.02. */
  readonly target_kl?: number | undefined;
  /** The default is 0.01. */
  readonly target_clip_fraction?: number | undefined;
}

export interface ClipReading {
  /** The token mean of old_log_prob − log_prob. */
  readonly kl: number;
  /** The share of tokens whose loss a bound changed. */
  readonly clip_fraction: number;
}

export interface PpoLossResult {
  readonly loss: number;
  /** [tokens] ∂loss/∂log_prob */
  readonly grad_log_prob: Float64Array;
  readonly statistics: ClipReading & WeightSpread & { readonly clip_range: number };
}

/** PPO's clipped loss, with a range ε that follows the KL and the clip fraction. */
export class PPOAdaptiveClipping {
  private range: number;
  private readings: ClipReading[] = [];
  private readonly settings;

  constructor({
    initial_clip_range = 0.2,
    adaptation_rate = 0.01,
    min_clip_range = 0.05,
    max_clip_range = 0.5,
    target_kl = 0.02,
    target_clip_fraction = 0.01,
  }: AdaptiveClippingOptions = {}) {
    this.settings = {
      adaptation_rate,
      min_clip_range,
      max_clip_range,
      target_kl,
      target_clip_fraction,
    };
    requireEach('at least 0', this.settings);
    if (!(initial_clip_range >= min_clip_range && initial_clip_range <= max_clip_range)) {
      throw new RangeError(
        `initial_clip_range must be from ${min_clip_range} to ${max_clip_range}, not ${initial_clip_range}.`,
      );
    }
    this.range = initial_clip_range;
  }

  get clipRange(): number {
    return this.range;
  }

  /**
   * The token mean of −w·min(r·A, clamp(r, 1 − ε, 1 + ε)·A). The sampling weight w is outside the
   * clip, so an unchanged policy is never clipped, whatever the weights.
   */
  computePpoLoss(batch: PolicyBatch): PpoLossResult {
    const { old_log_prob, log_prob, advantages } = batch;
    checkShapes(batch, { old_log_prob, log_prob, advantages });
    const bounds = {
      clip_ratio_low: this.range,
      clip_ratio_high: this.range,
      clip_ratio_c: Infinity,
      tis_imp_ratio_cap: -1,
    };
    const out = tokenLossBuffers(tokenCount(batch));
    const summary = evaluatePolicyLoss(
      vanillaLoss,
      batch,
      bounds,
      aggregationFor(batch, 'token-mean'),
      out,
    );
    const reading = { kl: summary.ppo_kl, clip_fraction: summary.pg_clipfrac };
    this.readings.push(reading);
    return {
      loss: summary.pg_loss,
      grad_log_prob: out.derivative,
      statistics: {
        ...reading,
        ...weightSpread(combinedWeights(batch, out.ratio)),
        clip_range: this.range,
      },
    };
  }

  /**
   * Narrower if the KL is above its target, and else wider if the clip fraction is above its own.
   * It goes by `reading`, or by the mean of the losses computed since the last call.
   */
  adaptClipRange(reading?: ClipReading): number {
    const { settings } = this;
    const readings = reading ? [reading] : this.readings;
    const above = (metric: keyof ClipReading, target: number): boolean =>
      mean(readings.map((each) => each[metric])) > target;
    const direction = above('kl', settings.target_kl)
      ? -1
      : Number(above('clip_fraction', settings.target_clip_fraction));
    // Rounded, or 0.2 + 0.01 would be logged as 0.21000000000000002.
    const moved = Number((this.range + direction * settings.adaptation_rate).toPrecision(12));
    this.readings = [];
    return (this.range = clamp(moved, settings.min_clip_range, settings.max_clip_range));
  }
}
