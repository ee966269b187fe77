import { isLossAggMode } from '../../rl/aggregation';
import { POLICY_LOSSES } from '../../rl/losses';
import {
  CLIP,
  CLIP_STATES,
  evaluatePolicyLoss,
  logRatio,
  tokenLossBuffers,
  type TokenLoss,
  type TokenLosses,
} from '../../rl/losses/policy-loss';
import type { MicroBatch, RolloutTokens, Step, Use } from '../../run/step';

/** One use of a rollout in an update, recomputed with that update's loss. Each array is [tokens]. */
export interface Pass {
  readonly settings: MicroBatch;
  /** The sampling weight. */
  readonly weight: number;
  /** The rollout's contribution to the update's policy loss. */
  readonly loss: number;
  readonly logProb: Float32Array;
  readonly ratio: Float64Array;
  /** Indexes into `CLIP_STATES`. */
  readonly clip: Uint8Array;
  /** By clip state, how many of the counted tokens have it. */
  readonly clipCounts: readonly number[];
  /** −∂loss/∂log_prob of the update: positive where it pushed the token up. */
  readonly gradientWeight: Float64Array;
}

/** Which of each rollout's passes to look at, counted from 0. */
export type PassChoice = number | 'all';

export interface TokenData {
  readonly tokens: RolloutTokens;
  /** The selected passes. Empty for a rollout that was not trained on. */
  readonly passes: readonly Pass[];
}

/** Stands in for a user's own loss, which is never run here. */
const playedBack =
  ({ derivative, clip }: NonNullable<Use['recorded']>): TokenLoss =>
  (batch, _, out) => {
    out.loss.fill(0);
    out.derivative.set(derivative);
    out.clip.set(clip.map((state) => (state < CLIP_STATES.length ? state : CLIP.none)));
    derivative.forEach((_slope, t) => (out.ratio[t] = Math.exp(logRatio(batch, t))));
  };

const weighted =
  (loss: TokenLoss, weights: Float32Array): TokenLoss =>
  (batch, settings, out) => {
    loss(batch, settings, out);
    for (let t = 0; t < weights.length; t++) {
      out.loss[t] *= weights[t];
      out.derivative[t] *= weights[t];
    }
  };

/** Whether a step's updates can be shown. False if they use a loss that this release does not know. */
export const hasPasses = ({ microBatches }: Step): boolean =>
  microBatches.some(
    ({ loss, loss_agg_mode, uses_have }) =>
      isLossAggMode(loss_agg_mode) && (POLICY_LOSSES.has(loss) || uses_have?.includes('recorded')),
  );

const LOSS_SIGNALS = ['old_log_prob', 'advantage', 'rollout_log_prob'];

/** Where a rollout's pass, counted from 0, puts its results. */
type Buffers = (tokens: number, pass: number) => TokenLosses;

const scratch: TokenLosses[] = [];

const reused: Buffers = (tokens, pass) => {
  if ((scratch.at(pass)?.loss.length ?? -1) < tokens) scratch[pass] = tokenLossBuffers(tokens);
  const { loss, derivative, logRatio, ratio, clip } = scratch[pass];
  return {
    loss: loss.subarray(0, tokens),
    derivative: derivative.subarray(0, tokens),
    logRatio: logRatio.subarray(0, tokens),
    ratio: ratio.subarray(0, tokens),
    clip: clip.subarray(0, tokens),
  };
};

/** Negates in place. It subtracts from 0, so that a zero gradient is 0 and never −0. */
function negated(values: Float64Array, factor: number): Float64Array {
  for (let t = 0; t < values.length; t++) values[t] = 0 - values[t] * factor;
  return values;
}

/** A use whose loss this release does not know gives no pass: a guess would show wrong numbers. */
function passesOf(
  step: Step,
  rollout: number,
  tokens: RolloutTokens,
  choice: PassChoice,
  buffers: Buffers,
): Pass[] {
  const { old_log_prob, advantage, rollout_log_prob } = tokens.signals;
  if (!old_log_prob || !advantage) return [];
  const uses = step.uses(rollout).filter((_, i) => choice === 'all' || i === choice);
  return uses.flatMap(({ micro_batch, log_prob, weight, token_weight, recorded }, i) => {
    const settings = step.microBatches[micro_batch];
    const { loss_agg_mode: mode, denominator, scale } = settings;
    const plain = recorded ? playedBack(recorded) : POLICY_LOSSES.get(settings.loss);
    if (!plain || !isLossAggMode(mode)) return [];
    const loss = token_weight ? weighted(plain, token_weight) : plain;

    const batch = {
      offsets: [0, log_prob.length],
      mask: tokens.mask,
      old_log_prob,
      log_prob,
      advantages: advantage,
      rollout_log_probs: rollout_log_prob,
    };
    const out = buffers(log_prob.length, i);
    const { pg_loss, clipCounts } = evaluatePolicyLoss(
      loss,
      batch,
      settings,
      { mode, denominator },
      out,
    );
    let gradientWeight: Float64Array | undefined;
    return [
      {
        settings,
        weight,
        loss: pg_loss * weight * scale,
        logProb: log_prob,
        ratio: out.ratio,
        clip: out.clip,
        clipCounts,
        // Computed lazily, because most scans of a step do not need it.
        get gradientWeight() {
          return (gradientWeight ??= negated(out.derivative, weight * scale));
        },
      },
    ];
  });
}

export function tokenData(step: Step, rollout: number, choice: PassChoice): TokenData | undefined {
  const tokens = step.tokens(rollout);
  return tokens && { tokens, passes: passesOf(step, rollout, tokens, choice, tokenLossBuffers) };
}

/** For scanning a whole step. Reads only what the loss needs and these `signals`. The returned passes are valid only until the next call. */
export function borrowTokenData(
  step: Step,
  rollout: number,
  choice: PassChoice,
  signals: readonly string[] = [],
): TokenData | undefined {
  const tokens = step.tokens(rollout, [...LOSS_SIGNALS, ...signals]);
  return tokens && { tokens, passes: passesOf(step, rollout, tokens, choice, reused) };
}

/** The pass shown for a token: the last pass that clipped the token, or else the last pass. */
export function leadingPass(passes: readonly Pass[], token: number): Pass | undefined {
  return passes.findLast((pass) => pass.clip[token] !== CLIP.none) ?? passes.at(-1);
}

export function clipStates({ tokens, passes }: TokenData): Uint8Array {
  if (passes.length === 1) return passes[0].clip;
  const states = new Uint8Array(tokens.ids.length);
  for (const { clip } of passes)
    for (let t = 0; t < clip.length; t++) if (clip[t] !== CLIP.none) states[t] = clip[t];
  return states;
}

/** How many times a rollout of this step can have been trained on. */
export function passCount(step: Step): number {
  return hasPasses(step)
    ? step.rollouts.reduce((most, rollout) => Math.max(most, rollout.useCount), 0)
    : 0;
}
