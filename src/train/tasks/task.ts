import { hashText, type Random } from '../../rl/random';

export interface Problem {
  readonly prompt: string;
  readonly ground_truth: string;
  /** Chooses the scorer. */
  readonly data_source: string;
}

export interface Task<P extends Problem = Problem> {
  /** Any of the task's problems, held-out or not. */
  draw(random: Random): P;
}

export type Side = 'training' | 'held-out';

export function promptId(prompt: string): string {
  return hashText(prompt).toString(16).padStart(8, '0');
}

/** A fifth of prompts are held out, by their text, so no seed or stage ever trains on one. */
export function sideOf(prompt: string): Side {
  return hashText(prompt) % 5 === 0 ? 'held-out' : 'training';
}

/** `count` different problems from one side. */
export function drawProblems<P extends Problem>(
  task: Task<P>,
  side: Side,
  count: number,
  random: Random,
): P[] {
  const problems = new Map<string, P>();
  while (problems.size < count) {
    const problem = task.draw(random);
    if (sideOf(problem.prompt) === side) problems.set(problem.prompt, problem);
  }
  return [...problems.values()];
}
