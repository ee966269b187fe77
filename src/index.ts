// The public library. Everything named here keeps working in later releases.

export {
  PPOAdaptiveClipping,
  type AdaptiveClippingOptions,
  type PpoLossResult,
} from './rl/adaptive/clipping';
export {
  GRPOAdaptiveSampler,
  type GroupSample,
  type GrpoSamplerOptions,
} from './rl/adaptive/grpo-sampler';
export {
  OnPolicyAdaptiveSampler,
  type AdaptiveSamplerOptions,
  type SampledBatch,
  type Trajectory,
} from './rl/adaptive/on-policy-sampler';
export {
  DistributionShiftDetector,
  type Shift,
  type ShiftBatch,
  type ShiftDetectorOptions,
} from './rl/adaptive/shift-detector';
export { aggLoss, type AggregationOptions, type LossAggMode } from './rl/aggregation';
export type { ClipState, PolicyBatch } from './rl/losses/policy-loss';
export {
  computePolicyLossVanilla,
  type PolicyLossConfig,
  type PolicyLossResult,
} from './rl/losses/vanilla';
export { ragged, type Ragged } from './rl/ragged';
export {
  DapoRewardManager,
  type DapoRewardManagerOptions,
  type RewardBatch,
  type RewardResult,
} from './rl/reward-manager';
export type { Scorer } from './rl/scorers';
