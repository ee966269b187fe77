import { countedInRow, counts, rowCount } from '../ragged';
import { CLIP, importanceWeight, type TokenLoss } from './policy-loss';

const MAX_SEQUENCE_LOG_RATIO = 10;

/**
 * GSPO: one ratio serves a whole rollout, r = exp(min(mean of log_prob − old_log_prob, 10)), and is
 * clipped as in PPO, with no dual clip. Each token's derivative is that of its own loss as if r
 * were its own ratio. GSPO is defined with `seq-mean-token-mean`.
 */
export const gspoLoss: TokenLoss = (batch, settings, out) => {
  const low = 1 - settings.clip_ratio_low;
  const high = 1 + settings.clip_ratio_high;
  for (let row = 0; row < rowCount(batch); row++) {
    const start = batch.offsets[row];
    const end = batch.offsets[row + 1];
    let total = 0;
    for (let t = start; t < end; t++) {
      out.logRatio[t] = batch.log_prob[t] - batch.old_log_prob[t];
      if (counts(batch, t)) total += out.logRatio[t];
    }
    const g = total / Math.max(countedInRow(batch, row), 1);
    const ratio = Math.exp(Math.min(g, MAX_SEQUENCE_LOG_RATIO));

    for (let t = start; t < end; t++) {
      const advantage = batch.advantages[t];
      const clippedRatio = advantage > 0 ? Math.min(ratio, high) : Math.max(ratio, low);
      const clipped = advantage !== 0 && clippedRatio !== ratio;
      const loss =
        -importanceWeight(batch, t, settings.tis_imp_ratio_cap) * advantage * clippedRatio;
      out.loss[t] = loss;
      out.derivative[t] = clipped || g > MAX_SEQUENCE_LOG_RATIO ? 0 : loss;
      out.ratio[t] = ratio;
      out.clip[t] = !clipped ? CLIP.none : advantage > 0 ? CLIP.high : CLIP.low;
    }
  }
};
