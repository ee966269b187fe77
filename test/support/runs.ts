// Run folders with chosen contents, made by the product's own writer.

import { AttemptWriter } from '../../src/store/writer';

/** Token ids 0 to 255 are bytes. */
export const EOS = 256;
const vocabulary = {
  bytes: [...Array.from({ length: 256 }, (_, byte) => Uint8Array.of(byte)), Buffer.from('<eos>')],
  specialIds: [EOS],
};

export const startAttempt = (folder, { number = 1, name = 'made', ...attempt } = {}) =>
  new AttemptWriter({ folder, name, vocabulary, number, attempt: { first_step: 0, ...attempt } });

export const MICRO_BATCH = {
  epoch: 0,
  update: 0,
  logged_step: 1,
  loss: 'vanilla',
  loss_agg_mode: 'token-mean',
  clip_ratio_low: 0.2,
  clip_ratio_high: 0.28,
  clip_ratio_c: 3,
  tis_imp_ratio_cap: -1,
  entropy_coeff: 0,
  denominator: 10,
  scale: 1,
};

const OLD_LOG_PROB = -2;

/** A token for each byte of `response`, then the end token. `ratios` gives some tokens a ratio other than 1. */
export function rolloutOf(response, { ratios = {}, mask, turns, ...facts } = {}) {
  const ids = Int32Array.from([...Buffer.from(response), EOS]);
  const { reward = 1, advantage = reward } = facts;
  const each = (value) => Float32Array.from(ids, (_, t) => value(t));
  const signals = {
    reward: each((t) => (t === ids.length - 1 ? reward : 0)),
    advantage: each(() => advantage),
    old_log_prob: each(() => OLD_LOG_PROB),
  };
  return {
    group: '0',
    prompt: 'Say it.',
    response,
    reward,
    score: reward,
    advantage,
    correct: reward > 0,
    overlong: false,
    truncated: false,
    unused: null,
    ...facts,
    tokens: { ids, signals, mask, turns },
    newLogProbs: each((t) => OLD_LOG_PROB + Math.log(ratios[t] ?? 1)),
  };
}

/** Each used rollout is trained on once. */
export function stepOf(step, rollouts, more = {}) {
  const uses = rollouts.flatMap(({ unused, newLogProbs }, rollout) =>
    unused ? [] : [{ rollout, micro_batch: 0, weight: 1, log_prob: newLogProbs }],
  );
  return { step, split: 'train', limits: {}, rollouts, microBatches: [MICRO_BATCH], uses, ...more };
}

/** A finished run with one step. */
export function runWith(folder, rollouts, more = {}) {
  const writer = startAttempt(folder);
  writer.writeStep(stepOf(1, rollouts, more));
  writer.writeMetrics(1, { 'critic/score/mean': 0.5 });
  writer.end('finished');
  return folder;
}
