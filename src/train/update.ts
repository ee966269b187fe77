import type { RunConfig } from '../config/schema';
import { aggregate, aggregationFor } from '../rl/aggregation';
import {
  evaluatePolicyLoss,
  tokenLossBuffers,
  type PolicyLossSummary,
} from '../rl/losses/policy-loss';
import { clipSettings, vanillaLoss } from '../rl/losses/vanilla';
import { flatten, offsetsOf, tokenCount } from '../rl/ragged';
import { randomStream, shuffled } from '../rl/random';
import type { MicroBatch, Use } from '../runs/step';
import type { TrainingState } from './checkpoint';
import { accumulateGradient, type LossDerivative } from './model/backward';
import { Parameters } from './model/parameters';
import { adamUpdate } from './optimiser';
import { tokenAdvantages, type TrainingRollout } from './rollouts';

/** Bounds the memory of a backward pass. It does not change an update's gradient. */
const MICRO_BATCH_ROLLOUTS = 64;

export type UpdateSummary = Record<keyof PolicyLossSummary | 'grad_norm', number>;

/** What a step's updates did, in enough detail to compute their losses again. */
export interface UpdateLog {
  readonly updates: UpdateSummary[];
  readonly microBatches: MicroBatch[];
  readonly uses: Use[];
}

interface Update {
  /** Indexes into the step's rollouts. */
  readonly members: readonly number[];
  readonly place: Pick<MicroBatch, 'epoch' | 'update' | 'logged_step'>;
}

function chunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) =>
    items.slice(i * size, (i + 1) * size),
  );
}

function runUpdate(
  { model, adam }: TrainingState,
  { actor, data, rollout: sampling }: RunConfig,
  rollouts: readonly TrainingRollout[],
  { members, place }: Update,
  log: UpdateLog,
): void {
  const settings = clipSettings(actor);
  const whole = { offsets: offsetsOf(members.map((i) => rollouts[i].ids)) };
  const aggregation = aggregationFor(whole, actor.loss_agg_mode, data);
  const gradient = new Parameters(model.parameters.shapes);
  const total: UpdateSummary = {
    pg_loss: 0,
    pg_clipfrac: 0,
    pg_clipfrac_high: 0,
    pg_clipfrac_low: 0,
    pg_clipfrac_lower: 0,
    ppo_kl: 0,
    grad_norm: 0,
  };

  for (const part of chunks(members, MICRO_BATCH_ROLLOUTS)) {
    const rows = part.map((i) => rollouts[i]);
    const offsets = offsetsOf(rows.map((row) => row.ids));

    const lossDerivative: LossDerivative = ({ logProb, entropy }) => {
      const batch = {
        offsets,
        log_prob: logProb,
        old_log_prob: flatten(rows.map((row) => row.oldLogProbs)),
        rollout_log_probs: flatten(rows.map((row) => row.samplerLogProbs ?? row.oldLogProbs)),
        advantages: flatten(rows.map(tokenAdvantages)),
      };
      const out = tokenLossBuffers(logProb.length);
      const summary = evaluatePolicyLoss(vanillaLoss, batch, settings, aggregation, out);
      const bonus = new Float64Array(entropy.length).fill(-actor.entropy_coeff);
      aggregate({ offsets, values: entropy }, aggregation, bonus);

      // The loss already has the whole update's denominator. The rest are means over these tokens.
      const share = logProb.length / tokenCount(whole);
      for (const key of Object.keys(summary) as (keyof PolicyLossSummary)[]) {
        total[key] += summary[key] * (key === 'pg_loss' ? 1 : share);
      }
      part.forEach((rollout, row) => {
        const log_prob = logProb.slice(offsets[row], offsets[row + 1]);
        log.uses.push({ rollout, micro_batch: log.microBatches.length, weight: 1, log_prob });
      });
      return { logProb: out.derivative, entropy: bonus };
    };

    const sequences = rows.map((row) => ({ prompt: row.promptIds, response: row.ids }));
    accumulateGradient(model, sequences, sampling.temperature, lossDerivative, gradient);
    log.microBatches.push({
      ...place,
      ...settings,
      loss: 'vanilla',
      entropy_coeff: actor.entropy_coeff,
      loss_agg_mode: aggregation.mode,
      denominator: aggregation.denominator,
      scale: 1,
    });
  }

  total.grad_norm = adamUpdate(model.parameters, gradient, adam, {
    ...actor.optim,
    maxNorm: actor.grad_clip,
  });
  log.updates.push(total);
}

/** Several epochs over the used rollouts. Each epoch deals whole groups into updates afresh. */
export function updatePolicy(
  state: TrainingState,
  config: RunConfig,
  step: number,
  rollouts: readonly TrainingRollout[],
): UpdateLog {
  const groups = new Map<string, number[]>();
  rollouts.forEach(({ group, unused }, i) => {
    if (!unused) groups.set(group, [...(groups.get(group) ?? []), i]);
  });

  const log: UpdateLog = { updates: [], microBatches: [], uses: [] };
  for (let epoch = 0; epoch < config.actor.ppo_epochs; epoch++) {
    const order = shuffled([...groups.values()], randomStream(config.seed, step, 'deal', epoch));
    chunks(order, config.actor.ppo_mini_batch_size).forEach((dealt, update) => {
      runUpdate(
        state,
        config,
        rollouts,
        { members: dealt.flat(), place: { epoch, update, logged_step: step } },
        log,
      );
    });
  }
  return log;
}
