// A reward function with verl's signature. TRL's, ({ completions, ...columns }), works too.

/** Scores a response such as " 8, 10 wait Answer: 10". */
export function compute_score(
  data_source: string,
  solution_str: string,
  ground_truth: string,
): { score: number; acc: boolean; waits: number } {
  const right = /Answer: (\d+)$/.exec(solution_str)?.[1] === ground_truth;
  const waits = solution_str.split('wait').length - 1;
  // `score` is the reward, and `acc` marks it right or wrong. Other numbers become curves.
  return { score: (right ? 1 : -1) - 0.05 * waits, acc: right, waits };
}
