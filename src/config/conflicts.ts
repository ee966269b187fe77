// Settings that are each valid, and cannot hold together.
import { flattenSettings, settingAt } from '../platform/settings';
import { PRESETS } from './presets';
import type { RunConfig } from './schema';
import { readsKey } from './scope';
import { MAX_BUILT_IN_RESPONSE } from './sections/fields';

/** The message, then the keys concerned. */
export type Conflict = readonly [message: string, ...keys: string[]];

function* batchConflicts({
  data,
  rollout,
  actor,
  algorithm,
  trainer,
}: RunConfig): Generator<Conflict> {
  if (trainer.total_training_steps === null) {
    yield [
      'trainer.total_training_steps must be a number: only sft, reward-model and dpo count in epochs.',
      'trainer.total_training_steps',
    ];
  }
  if (actor.ppo_mini_batch_size > data.train_batch_size) {
    yield [
      `An update (actor.ppo_mini_batch_size, ${actor.ppo_mini_batch_size}) has more groups than a step (data.train_batch_size, ${data.train_batch_size}).`,
      'actor.ppo_mini_batch_size',
      'data.train_batch_size',
    ];
  }
  const { enable: dynamic, max_num_gen_batches: rounds } = algorithm.filter_groups;
  if (dynamic && rollout.n === 1) {
    yield [
      'Dynamic sampling would drop every group, because each group has only one response. Raise rollout.n, or set algorithm.filter_groups.enable to false.',
      'rollout.n',
      'algorithm.filter_groups.enable',
    ];
  }
  if (dynamic && data.gen_batch_size * rounds < data.train_batch_size) {
    yield [
      `Dynamic sampling could never fill a step: ${rounds} rounds (algorithm.filter_groups.max_num_gen_batches) of ${data.gen_batch_size} prompts (data.gen_batch_size) are fewer than ${data.train_batch_size} (data.train_batch_size).`,
      'data.train_batch_size',
      'data.gen_batch_size',
      'algorithm.filter_groups.max_num_gen_batches',
      'algorithm.filter_groups.enable',
    ];
  }
}

function* algorithmConflicts({
  actor,
  algorithm,
  adaptive,
  replay,
}: RunConfig): Generator<Conflict> {
  const { loss_mode, path } = actor.policy_loss;
  if (loss_mode === 'gspo' && path === null && actor.loss_agg_mode !== 'seq-mean-token-mean') {
    yield [
      'GSPO is a mean over responses: actor.loss_agg_mode must be "seq-mean-token-mean".',
      'actor.loss_agg_mode',
      'actor.policy_loss.loss_mode',
    ];
  }
  if (adaptive.group.weighting !== 'signed' && algorithm.adv_estimator !== 'grpo') {
    yield [
      'Softmax weights need algorithm.adv_estimator to be "grpo".',
      'adaptive.group.weighting',
    ];
  }
  const { enable, min_clip_range: low, max_clip_range: high } = adaptive.clipping;
  for (const key of enable ? (['clip_ratio', 'clip_ratio_low', 'clip_ratio_high'] as const) : []) {
    const start = actor[key];
    if (start === null || (start >= low && start <= high)) continue;
    yield [
      `Adaptive clipping starts at ${start} (actor.${key}), outside ${low} to ${high} (adaptive.clipping.min_clip_range and max_clip_range).`,
      `actor.${key}`,
      'adaptive.clipping.min_clip_range',
      'adaptive.clipping.max_clip_range',
      'adaptive.clipping.enable',
    ];
  }
  if (replay.enable && algorithm.adv_estimator === 'gae') {
    yield [
      "Replay keeps the log's advantages, so it cannot train a value head. Choose another algorithm.adv_estimator.",
      'replay.enable',
      'algorithm.adv_estimator',
    ];
  }
}

/** A file that is named and then not used is a mistake that the curves would not show. */
function* inputConflicts({ data, reward_model, replay }: RunConfig): Generator<Conflict> {
  if (data.val_files !== null && data.train_files === null)
    yield ['data.val_files needs data.train_files.', 'data.val_files'];
  if (reward_model.model.path !== null && !reward_model.enable) {
    yield [
      'reward_model.model.path is set, so set reward_model.enable to true.',
      'reward_model.model.path',
    ];
  }
  if (replay.path !== null && !replay.enable)
    yield ['replay.path is set, so set replay.enable to true.', 'replay.path'];
  if (reward_model.enable && reward_model.model.path === null && data.task !== 'sums') {
    yield [
      `No reward model ships for ${data.task}. Train one with the reward-model preset, and name it in reward_model.model.path.`,
      'data.task',
      'reward_model.enable',
    ];
  }
}

/** `preset` is the config with nothing overridden. */
export function* conflicts(config: RunConfig, preset: RunConfig): Generator<Conflict> {
  const { method } = PRESETS[config.preset];
  const { data, reward_model } = config;
  for (const [key, value] of flattenSettings(config)) {
    if (!readsKey(method, key) && value !== settingAt(preset, key))
      yield [`${key} has no effect in the ${config.preset} preset.`, key];
  }
  const buffer = reward_model.overlong_buffer;
  if (config.model === null && data.max_response_length > MAX_BUILT_IN_RESPONSE) {
    yield [
      `data.max_response_length must be at most ${MAX_BUILT_IN_RESPONSE} for the built-in models, not ${data.max_response_length}.`,
      'data.max_response_length',
    ];
  }
  if (buffer.enable && buffer.len > data.max_response_length) {
    yield [
      `The overlong buffer (reward_model.overlong_buffer.len, ${buffer.len}) is longer than the max response length (data.max_response_length, ${data.max_response_length}).`,
      'reward_model.overlong_buffer.len',
      'data.max_response_length',
    ];
  }
  yield* inputConflicts(config);
  if (method === 'online') {
    yield* batchConflicts(config);
    yield* algorithmConflicts(config);
  }
}
