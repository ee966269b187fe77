// A step's updates. The loss is: policy + kl_loss_coef·KL + vf_coef·(value − return)² − entropy_coeff·entropy.
import { quoted } from '../../rewards/blame';
import { combinedWeights } from '../../rl/adaptive/weights';
import { aggregate, type Aggregation } from '../../rl/aggregation';
import { klEstimator } from '../../rl/kl';
import {
  evaluatePolicyLoss,
  tokenLossBuffers,
  type ClipSettings,
  type TokenLoss,
} from '../../rl/losses/policy-loss';
import { valueLoss } from '../../rl/losses/value';
import { flatten, offsetsOf, tokenCount, type Layout } from '../../rl/ragged';
import { mean, sum } from '../../rl/statistics';
import type { MicroBatch, Use } from '../../run/step';
import type { Setting } from '../method';
import type { StepMetrics } from '../metrics';
import { Parameters } from '../model/parameters';
import {
  accumulateGradient,
  inPasses,
  type LossDerivative,
  type TokenOutputs,
} from '../model/passes';
import { applyGradient } from '../optimiser';
import { sequenceOf } from '../rollouts';
import { signalOf, type Trainable } from './advantages';
import type { Plan, PlannedUpdate } from './plan';

export interface PolicyLoss {
  /** As the step file records it. */
  readonly name: string;
  /** Whether a viewer needs its derivatives stored, since it cannot run it. */
  readonly isCustom: boolean;
  readonly over: (describe: (row: number) => string) => TokenLoss;
}

/** What a step's updates did, in enough detail to compute their losses again. */
export interface UpdateLog {
  /** For each update. */
  readonly metrics: StepMetrics[];
  readonly microBatches: MicroBatch[];
  readonly uses: Use[];
  /** Of every token trained on. */
  readonly combinedWeights: number[][];
}

interface Updating extends Setting {
  readonly step: number;
  readonly policyLoss: PolicyLoss;
  readonly bounds: ClipSettings;
}

/** One forward and backward pass's part of an update. */
interface Part {
  readonly rows: readonly Trainable[];
  readonly layout: Layout;
  readonly aggregation: Aggregation;
  /** Of the update's tokens. Losses have the whole update's denominator, but means need this. */
  readonly share: number;
  /** Adds to the update's metrics. */
  readonly add: (metrics: StepMetrics) => void;
}

const signal = ({ rows }: Part, name: string): Float64Array =>
  flatten(rows.map((row) => signalOf(row, name)));

function policyTerm(
  { policyLoss, bounds, step }: Updating,
  part: Part,
  logProb: Float32Array,
): { derivative: Float64Array; ratio: Float64Array; recorded?: Use['recorded'] } {
  const { rows, layout, share } = part;
  const batch = {
    ...layout,
    log_prob: logProb,
    old_log_prob: signal(part, 'old_log_prob'),
    rollout_log_probs: flatten(
      rows.map(({ tokens: { signals } }) => signals.rollout_log_prob ?? signals.old_log_prob),
    ),
    advantages: signal(part, 'advantage'),
  };
  const loss = policyLoss.over(
    (row) =>
      `at step ${step}, on the response ${quoted(rows[row].response ?? '')} to ${quoted(rows[row].prompt ?? '')}`,
  );
  const out = tokenLossBuffers(logProb.length);
  let recorded: Use['recorded'];
  const recording: TokenLoss = (...given) => {
    loss(...given);
    if (policyLoss.isCustom)
      recorded = { derivative: Float32Array.from(out.derivative), clip: out.clip };
  };
  const summary = evaluatePolicyLoss(recording, batch, bounds, part.aggregation, out);
  part.add({
    'actor/pg_loss': summary.pg_loss,
    'actor/pg_clipfrac': summary.pg_clipfrac * share,
    'actor/pg_clipfrac_lower': summary.pg_clipfrac_lower * share,
    'actor/clipfrac_high': summary.pg_clipfrac_high * share,
    'actor/clipfrac_low': summary.pg_clipfrac_low * share,
    'actor/ppo_kl': summary.ppo_kl * share,
  });
  return { derivative: out.derivative, ratio: out.ratio, recorded };
}

/** Adds to `derivative`. */
function klTerm(
  { config: { actor } }: Updating,
  part: Part,
  logProb: Float32Array,
  derivative: Float64Array,
): void {
  const estimator = klEstimator(actor.kl_loss_type);
  const estimates = Array.from(signal(part, 'ref_log_prob'), (reference, t) =>
    estimator(logProb[t] - reference),
  );
  const slopes = Float64Array.from(estimates, ([, slope]) => slope);
  part.add({
    'actor/kl_loss': aggregate(
      { ...part.layout, values: estimates.map(([kl]) => kl) },
      part.aggregation,
      slopes,
    ),
  });
  slopes.forEach((slope, t) => (derivative[t] += actor.kl_loss_coef * slope));
}

function valueTerm(
  { config: { critic } }: Updating,
  part: Part,
  vpreds: Float32Array,
): Float64Array {
  const batch = {
    ...part.layout,
    vpreds,
    values: signal(part, 'value'),
    returns: signal(part, 'return'),
  };
  const { vf_loss, vf_clipfrac, grad_vpreds } = valueLoss(
    batch,
    critic.cliprange_value,
    part.aggregation,
  );
  part.add({
    'critic/vf_loss': vf_loss,
    'critic/vf_clipfrac': vf_clipfrac * part.share,
    'critic/vpred_mean': mean(vpreds) * part.share,
  });
  // vf_loss is half the squared error, as in verl.
  return grad_vpreds.map((slope) => 2 * critic.vf_coef * slope);
}

function runUpdate(
  updating: Updating,
  rollouts: Plan['rollouts'],
  { draws, denominator, epoch, update }: PlannedUpdate,
  log: UpdateLog,
): void {
  const { config, state, step } = updating;
  const { actor } = config;
  const gradient = new Parameters(state.model.parameters.shapes);
  const tokens = sum(draws.map(({ rollout }) => rollouts[rollout].tokens.ids.length));
  const aggregation = { mode: actor.loss_agg_mode, denominator };
  const settings = {
    temperature: config.rollout.temperature,
    withEntropy: actor.entropy_coeff !== 0,
  };
  const metrics: StepMetrics = {};
  const add = (more: StepMetrics): void => {
    for (const [name, value] of Object.entries(more))
      metrics[name] = (name in metrics ? metrics[name] : 0) + value;
  };

  for (const drawn of inPasses(state.model, draws, ({ rollout }) => [
    sequenceOf(rollouts[rollout]),
  ])) {
    const rows = drawn.map(({ rollout }) => rollouts[rollout]);
    const layout = {
      offsets: offsetsOf(rows.map((row) => row.tokens.ids)),
      weights: drawn.map(({ weight }) => weight),
    };
    const part = { rows, layout, aggregation, share: tokenCount(layout) / tokens, add };
    const lossDerivative: LossDerivative = ({
      logProb,
      entropy,
      scalar,
    }): Partial<TokenOutputs<Float64Array>> => {
      const { derivative, ratio, recorded } = policyTerm(updating, part, logProb);
      if (actor.use_kl_loss) klTerm(updating, part, logProb, derivative);
      const bonus = new Float64Array(entropy.length).fill(-actor.entropy_coeff);
      if (settings.withEntropy) aggregate({ ...layout, values: entropy }, aggregation, bonus);

      log.combinedWeights.push(combinedWeights(layout, ratio));
      drawn.forEach((draw, row) => {
        const range = [layout.offsets[row], layout.offsets[row + 1]] as const;
        const own = recorded && {
          derivative: recorded.derivative.slice(...range),
          clip: recorded.clip.slice(...range),
        };
        log.uses.push({
          ...draw,
          micro_batch: log.microBatches.length,
          log_prob: logProb.slice(...range),
          recorded: own,
        });
      });
      return {
        logProb: derivative,
        entropy: settings.withEntropy ? bonus : undefined,
        scalar: scalar.length > 0 ? valueTerm(updating, part, scalar) : undefined,
      };
    };
    accumulateGradient(state.model, rows.map(sequenceOf), settings, lossDerivative, gradient);
    log.microBatches.push({
      epoch,
      update,
      logged_step: step,
      denominator,
      scale: 1,
      ...updating.bounds,
      loss: updating.policyLoss.name,
      loss_agg_mode: aggregation.mode,
      entropy_coeff: actor.entropy_coeff,
      kl_loss_coef: actor.use_kl_loss ? actor.kl_loss_coef : undefined,
    });
  }
  log.metrics.push({ ...metrics, ...applyGradient(state, gradient, config) });
}

export function runUpdates(updating: Updating, { rollouts, updates }: Plan): UpdateLog {
  const log: UpdateLog = { metrics: [], microBatches: [], uses: [], combinedWeights: [] };
  for (const update of updates) runUpdate(updating, rollouts, update, log);
  return log;
}
