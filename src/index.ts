// The public library. Everything named here keeps working in later releases.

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
