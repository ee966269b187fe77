// What a score can be made of: the built-in scorer, a reward model, and the user's functions.
import type { RewardSample, TrainerState } from '../rewards/messages';
import type { RewardFunction, Verdict, Verdicts } from '../rewards/reward-functions';
import { builtInScorer, hasBuiltInScorer } from '../rl/scorers';
import type { Problem } from './data/problem';
import type { Model } from './model/model';
import { evaluateSequences } from './model/passes';

export interface Response {
  readonly problem: Problem;
  readonly ids: readonly number[];
  readonly text: string;
}

export interface PartVerdict extends Verdict {
  readonly prefixScores?: Float32Array;
}

export interface PartVerdicts extends Partial<Verdicts> {
  readonly verdicts: readonly PartVerdict[];
}

export interface Part {
  readonly name: string;
  readonly weight: number;
  readonly kind: 'built-in' | 'learned' | 'function';
  readonly score: (
    responses: readonly Response[],
    state: TrainerState,
  ) => Promise<PartVerdicts> | PartVerdicts;
}

export function builtInVerdict({ problem, text }: Response): Verdict {
  const result = builtInScorer({
    data_source: problem.data_source ?? '',
    solution_str: text,
    ground_truth: String(problem.ground_truth),
  });
  const score = typeof result === 'number' ? result : result.score;
  return { score, info: { acc: score > 0 } };
}

export const builtInPart = (weight: number): Part => ({
  name: 'built_in',
  kind: 'built-in',
  weight,
  score: (responses) => ({ verdicts: responses.map(builtInVerdict) }),
});

export const learnedPart = (model: Model): Part => ({
  name: 'reward_model',
  kind: 'learned',
  weight: 1,
  score(responses) {
    const sequences = responses.map(({ problem, ids }) => ({
      prompt: problem.promptIds,
      response: ids,
    }));
    const outputs = evaluateSequences(model, sequences);
    return {
      verdicts: outputs.map(({ scalar }) => ({
        score: scalar[scalar.length - 1],
        info: {},
        prefixScores: scalar,
      })),
    };
  },
});

const sampleOf = ({ problem, ids, text }: Response): RewardSample => ({
  data_source: problem.data_source ?? null,
  solution_str: text,
  ground_truth: problem.ground_truth ?? null,
  extra_info: problem.extra_info ?? {},
  prompt: problem.messages ?? problem.prompt,
  completion_ids: ids,
  columns: problem.columns,
});

export const functionPart = (own: RewardFunction, weight: number): Part => ({
  name: own.name,
  kind: 'function',
  weight,
  score: (responses, state) => own.score(responses.map(sampleOf), state),
});

/** Why the built-in scorer could not score responses to this, if it could not. */
export function builtInObstacle({ data_source, ground_truth }: Problem): string | undefined {
  const advice = 'Use gsm8k, math or math_dapo, or set custom_reward_function.path';
  if (data_source === undefined)
    return `the row has no "data_source" to choose a scorer by. ${advice}`;
  if (!hasBuiltInScorer(data_source))
    return `no built-in scorer has the data_source "${data_source}". ${advice}`;
  if (typeof ground_truth === 'string' || typeof ground_truth === 'number') return undefined;
  return 'the built-in scorer needs text or a number in reward_model.ground_truth, ground_truth, answer or solution';
}
