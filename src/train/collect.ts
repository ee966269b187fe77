import type { RunConfig } from '../config/schema';
import { centred, groupAdvantages, standardised } from '../rl/advantages';
import { randomStream, shuffled } from '../rl/random';
import type { UnusedReason } from '../runs/step';
import type { Model } from './model/model';
import { generateGroups, type ScoredSample, type TrainingRollout } from './rollouts';
import { TASKS } from './tasks';
import { drawProblems } from './tasks/task';

export interface Collection {
  /** Everything that was sampled, used or not, a group's rollouts together. */
  readonly rollouts: readonly TrainingRollout[];
  readonly rounds: number;
}

export function agreement(group: readonly ScoredSample[]): 'all-right' | 'all-wrong' | undefined {
  if (group.every((sample) => sample.correct)) return 'all-right';
  return group.some((sample) => sample.correct) ? undefined : 'all-wrong';
}

/**
 * A step's rollouts, with their advantages. Under dynamic sampling it drops the groups that are all
 * right or all wrong, and samples on until the batch is full. Where verl raises an error on running
 * out of rounds, this returns a short batch.
 */
export function collectRollouts(
  model: Model,
  config: RunConfig,
  step: number,
  examine: (text: string) => void,
): Collection {
  const { data, algorithm, seed } = config;
  const { enable: dynamic, max_num_gen_batches: maxRounds } = algorithm.filter_groups;
  const samples: (ScoredSample & { unused: UnusedReason | null })[] = [];
  const promptsPerRound = dynamic ? data.gen_batch_size : data.train_batch_size;
  let kept = 0;
  let rounds = 0;

  for (; kept < data.train_batch_size && rounds < maxRounds; rounds++) {
    const random = randomStream(seed, step, 'sample', rounds);
    const groups = generateGroups(model, config, {
      problems: drawProblems(TASKS[data.task], 'training', promptsPerRound, random),
      n: config.rollout.n,
      firstGroup: rounds * promptsPerRound,
      random,
      examine: rounds === 0 ? examine : undefined,
    });
    for (const group of groups) {
      const dropped =
        (dynamic ? agreement(group) : undefined) ??
        (kept < data.train_batch_size ? null : 'surplus');
      if (!dropped) kept++;
      for (const sample of group) {
        const filtered = algorithm.overlong_filtering && sample.truncated;
        samples.push({ ...sample, unused: dropped ?? (filtered ? 'filtered' : null) });
      }
    }
  }

  const advantages = groupAdvantages(
    samples.map((sample) => sample.reward),
    samples.map((sample) => sample.group),
    algorithm.norm_adv_by_std_in_grpo ? standardised() : centred,
  );
  if (algorithm.shuffle_advantages) {
    const used = [...samples.keys()].filter((i) => !samples[i].unused);
    const dealt = shuffled(
      used.map((i) => advantages[i]),
      randomStream(seed, step, 'control'),
    );
    used.forEach((i, k) => (advantages[i] = dealt[k]));
  }
  return {
    rollouts: samples.map((sample, i) => ({ ...sample, advantage: advantages[i] })),
    rounds,
  };
}
