// Whose names a run's series have. One name means different things to different trainers.

export const NAMED_FRAMEWORKS = ['verl', 'trl', 'trl-ppo', 'trl-dpo', 'openrlhf'] as const;

export type Framework = 'rollscope' | (typeof NAMED_FRAMEWORKS)[number] | 'other';

/** Names that only one trainer logs. The first that matches decides. */
const SIGNATURES: readonly [Framework, RegExp][] = [
  [
    'verl',
    /^(critic\/(score|rewards)\/|actor\/|val-core\/|val\/test_score\/|global_seqlen\/|timing_s\/)/,
  ],
  ['trl-ppo', /^(objective\/|policy\/approxkl_avg)/],
  ['trl-dpo', /^(rewards\/(margins|chosen|accuracies)|logps\/chosen)$/],
  [
    'openrlhf',
    /^(ppo_clip_ratio|actor_lr|total_length|rollout\/reward_mean|group_reward_std|reject_reward|response_clip_ratio)$/,
  ],
  ['trl', /^(completions\/|completion_length$|reward_std$|clip_ratio\/|rewards\/)/],
];

/** Without what TensorBoard and W&B add: `train/`, `eval/` for `eval_`, and a chart export's `RUN - `. */
export function bareName(name: string): string {
  return name
    .replace(/^.* - /, '')
    .trim()
    .replace(/^train\//i, '')
    .replace(/^eval\/(eval_)?/i, 'eval_');
}

export function frameworkOf(names: Iterable<string>): Framework {
  const bare = Array.from(names, (name) => bareName(name).toLowerCase());
  return (
    SIGNATURES.find(([, signature]) => bare.some((name) => signature.test(name)))?.[0] ?? 'other'
  );
}
