import { sigmoid, softplus } from './bradley-terry';

/** One side of a pair. Log-probs are sums over the response's tokens. */
export interface DpoSide {
  readonly logProb: number;
  readonly refLogProb: number;
  /** IPO alone uses it, to compare means a token. */
  readonly length: number;
}

export interface DpoSettings {
  readonly loss_type: DpoLossType;
  readonly beta: number;
  readonly label_smoothing: number;
  readonly reference_free: boolean;
}

export interface DpoPairLoss {
  readonly loss: number;
  /** The loss's derivatives in each side's `logProb`. */
  readonly chosenDerivative: number;
  readonly rejectedDerivative: number;
  /** The implicit rewards, β·(logProb − refLogProb). */
  readonly chosenReward: number;
  readonly rejectedReward: number;
}

/** Takes the margin h, β and the label smoothing ε. */
type MarginLoss = (h: number, beta: number, eps: number) => [loss: number, derivative: number];

const MARGIN_LOSSES = {
  sigmoid: (h, beta, eps) => [
    (1 - eps) * softplus(-beta * h) + eps * softplus(beta * h),
    beta * (sigmoid(beta * h) - 1 + eps),
  ],
  robust: (h, beta, eps) => [
    ((1 - eps) * softplus(-beta * h) - eps * softplus(beta * h)) / (1 - 2 * eps),
    (-beta * ((1 - eps) * sigmoid(-beta * h) + eps * sigmoid(beta * h))) / (1 - 2 * eps),
  ],
  hinge: (h, beta) => [Math.max(0, 1 - beta * h), beta * h < 1 ? -beta : 0],
  ipo: (h, beta) => [(h - 1 / (2 * beta)) ** 2, 2 * (h - 1 / (2 * beta))],
} satisfies Record<string, MarginLoss>;

export type DpoLossType = keyof typeof MARGIN_LOSSES;
export const DPO_LOSS_TYPES = Object.keys(MARGIN_LOSSES) as DpoLossType[];

/** One pair's loss, on h = (chosen − its reference) − (rejected − its reference). β is applied once. */
export function dpoLoss(chosen: DpoSide, rejected: DpoSide, settings: DpoSettings): DpoPairLoss {
  const { loss_type, beta } = settings;
  if (!Object.hasOwn(MARGIN_LOSSES, loss_type)) {
    throw new RangeError(`Unknown DPO loss_type "${loss_type}".`);
  }
  const scale = (side: DpoSide): number => (loss_type === 'ipo' ? 1 / Math.max(side.length, 1) : 1);
  const gain = (side: DpoSide): number =>
    (side.logProb - (settings.reference_free ? 0 : side.refLogProb)) * scale(side);
  const marginLoss: MarginLoss = MARGIN_LOSSES[loss_type];
  const [loss, slope] = marginLoss(gain(chosen) - gain(rejected), beta, settings.label_smoothing);
  return {
    loss,
    chosenDerivative: slope * scale(chosen),
    rejectedDerivative: -slope * scale(rejected),
    chosenReward: beta * (chosen.logProb - chosen.refLogProb),
    rejectedReward: beta * (rejected.logProb - rejected.refLogProb),
  };
}
