// The tensors of a step file, for its writer and its reader. docs/run-format.md describes them.

import type { MicroBatch, RolloutFacts, RolloutText } from '../run/step';

/** `rollout/NAME`, F64. */
export const NUMBER_COLUMNS = [
  'score',
  'overlong_reward',
  'kl_reward',
  'reward',
  'advantage',
  'pair_weight',
] as const satisfies (keyof RolloutFacts)[];

/** `rollout/NAME`, U8. */
export const FLAG_COLUMNS = [
  'correct',
  'overlong',
  'truncated',
] as const satisfies (keyof RolloutFacts)[];

/** `rollout/NAME`, text. */
export const TEXT_COLUMNS = [
  'prompt_id',
  'prompt',
  'response',
  'data_source',
] as const satisfies (keyof RolloutText)[];

/** `rollout/NAME`, text that holds JSON. */
export const JSON_COLUMNS = [
  'ground_truth',
  'extra_info',
  'reward_info',
  'prompt_ids',
  'columns',
  'completion',
] as const satisfies (keyof RolloutText)[];

/** `micro_batch/NAME`, by type. */
export const MICRO_BATCH_COLUMNS = {
  I64: ['epoch', 'update', 'logged_step'],
  F64: [
    'clip_ratio_low',
    'clip_ratio_high',
    'clip_ratio_c',
    'tis_imp_ratio_cap',
    'entropy_coeff',
    'denominator',
    'scale',
  ],
  text: ['loss', 'loss_agg_mode'],
} as const satisfies Record<string, (keyof MicroBatch)[]>;

/** Unlike those above, each may be absent. */
export const OPTIONAL_MICRO_BATCH_COLUMNS = {
  I64: ['clip_pool'],
  F64: ['kl_loss_coef', 'other_loss'],
  text: ['kl_in_loss', 'clip_unit'],
} as const satisfies Record<string, (keyof MicroBatch)[]>;

export const SIGNAL_PREFIX = 'signal/';
export const REWARD_PART_PREFIX = 'reward_part/';

/** Text is UTF-8 bytes in one tensor, cut by the I64 offsets in this one. */
export const textOffsets = (name: string): string => `${name}/offsets`;
