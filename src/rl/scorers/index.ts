import { scoreGsm8k } from './gsm8k';
import { scoreMath } from './math';
import { scoreMathDapo } from './math-dapo';

/** The arguments of verl's `compute_score`. */
export interface ScorerInput {
  readonly data_source: string;
  readonly solution_str: string;
  readonly ground_truth: string;
  readonly extra_info?: unknown;
}

/** A number, or an object with a `score` and anything else worth logging. */
export type Score = number | { readonly score: number; readonly [key: string]: unknown };

export type Scorer = (input: ScorerInput) => Score;

const SCORERS: readonly {
  readonly sources: RegExp;
  readonly score: (response: string, truth: string) => Score;
}[] = [
  { sources: /^(openai\/)?gsm8k$/, score: (response, truth) => scoreGsm8k(response, truth).score },
  {
    sources: /^(math|lighteval\/MATH|DigitalLearningGmbH\/MATH-lighteval|HuggingFaceH4\/MATH-500)$/,
    score: (response, truth) => scoreMath(response, truth).score,
  },
  { sources: /^(math_dapo$|aime)/, score: scoreMathDapo },
];

export const hasBuiltInScorer = (data_source: string): boolean =>
  SCORERS.some(({ sources }) => sources.test(data_source));

/** Chooses a built-in scorer by `data_source`. */
export const builtInScorer: Scorer = ({ data_source, solution_str, ground_truth }) => {
  const scorer = SCORERS.find(({ sources }) => sources.test(data_source));
  if (!scorer) {
    throw new RangeError(
      `No built-in scorer for data_source "${data_source}". Use gsm8k, math or math_dapo, or pass compute_score.`,
    );
  }
  return scorer.score(solution_str, ground_truth);
};
