// A second reader of step files, written from docs/run-format.md. It imports nothing from src, so
// what the tests check with it does not rest on the product's own reader or maths.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const READERS = {
  F64: [8, (bytes, at) => bytes.readDoubleLE(at)],
  F32: [4, (bytes, at) => bytes.readFloatLE(at)],
  I64: [8, (bytes, at) => Number(bytes.readBigInt64LE(at))],
  I32: [4, (bytes, at) => bytes.readInt32LE(at)],
  U8: [1, (bytes, at) => bytes[at]],
};

export function readStepFile(run, step, attempt = 1, split = 'train') {
  const name = `${String(step).padStart(6, '0')}.${split}.0.safetensors`;
  const bytes = readFileSync(join(run, 'attempts', String(attempt), 'steps', name));
  const body = 8 + Number(bytes.readBigUInt64LE(0));
  const header = JSON.parse(bytes.subarray(8, body).toString());

  const tensor = (key) => {
    if (!header[key]) return undefined;
    const [width, read] = READERS[header[key].dtype];
    const [start, end] = header[key].data_offsets;
    return Array.from({ length: (end - start) / width }, (_, i) =>
      read(bytes, body + start + i * width),
    );
  };
  const cut = (values, offsets) =>
    values && offsets.slice(1).map((end, i) => values.slice(offsets[i], end));
  const text = (key) =>
    cut(tensor(key), tensor(`${key}/offsets`))?.map((row) => Buffer.from(row).toString());
  const perToken = (key) => cut(tensor(key), tensor('token/offsets'));
  const table = (columns) => {
    const entries = Object.entries(columns);
    return (
      entries[0][1]?.map((_, i) =>
        Object.fromEntries(entries.map(([key, column]) => [key, column?.[i]])),
      ) ?? []
    );
  };
  const numbers = (prefix, names) =>
    Object.fromEntries(names.map((key) => [key, tensor(`${prefix}/${key}`)]));

  const rollouts = table({
    group: text('rollout/group'),
    prompt: text('rollout/prompt'),
    response: text('rollout/response'),
    truth: text('rollout/ground_truth')?.map((json) => json && JSON.parse(json)),
    ...numbers('rollout', [
      'score',
      'overlong_reward',
      'reward',
      'advantage',
      'correct',
      'overlong',
      'truncated',
      'unused',
      'kl_reward',
      'side',
      'replayed_from',
    ]),
    ids: perToken('token/id'),
    rewards: perToken('signal/reward'),
    advantages: perToken('signal/advantage'),
    oldLogProbs: perToken('signal/old_log_prob'),
    samplerLogProbs: perToken('signal/rollout_log_prob'),
    entropies: perToken('signal/entropy'),
    refLogProbs: perToken('signal/ref_log_prob'),
    values: perToken('signal/value'),
    returns: perToken('signal/return'),
    implicitRewards: perToken('signal/implicit_reward'),
    prefixScores: perToken('signal/prefix_score'),
  });
  if (!header['use/rollout']) return { rollouts, uses: [] };

  const microBatches = table({
    ...numbers('micro_batch', [
      'epoch',
      'update',
      'clip_ratio_low',
      'clip_ratio_high',
      'clip_ratio_c',
      'tis_imp_ratio_cap',
      'denominator',
      'scale',
    ]),
    mode: text('micro_batch/loss_agg_mode'),
    loss: text('micro_batch/loss'),
  });
  const uses = table({
    ...numbers('use', ['rollout', 'micro_batch', 'weight']),
    logProbs: cut(tensor('use/log_prob'), tensor('use/offsets')),
  });
  return { rollouts, uses: uses.map((use) => ({ ...use, batch: microBatches[use.micro_batch] })) };
}

/** Each token of a use, by verl's own min-and-max form of the loss. */
export function tokenLosses({ rollouts }, { rollout, batch, logProbs, weight }) {
  const { advantages, oldLogProbs, samplerLogProbs } = rollouts[rollout];
  return logProbs.map((logProb, t) => {
    const A = advantages[t];
    const d = Math.min(Math.max(logProb - oldLogProbs[t], -20), 20);
    const ratio = Math.exp(d);
    const L1 = -A * ratio;
    const L2 = -A * Math.min(Math.max(ratio, 1 - batch.clip_ratio_low), 1 + batch.clip_ratio_high);
    const L3 = -A * batch.clip_ratio_c;
    const dual = A < 0 && Math.max(L1, L2) > L3;
    const corrected = batch.tis_imp_ratio_cap > 0 && samplerLogProbs;
    const u = corrected
      ? Math.min(Math.exp(oldLogProbs[t] - samplerLogProbs[t]), batch.tis_imp_ratio_cap)
      : 1;
    const perRow = batch.mode === 'seq-mean-token-mean' ? logProbs.length : 1;
    return {
      d,
      ratio,
      clip: dual ? 'dual' : L2 > L1 ? (A > 0 ? 'high' : 'low') : 'none',
      loss:
        (batch.scale * weight * u * (dual ? L3 : Math.max(L1, L2))) / (batch.denominator * perRow),
    };
  });
}
