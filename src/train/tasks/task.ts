import { hashText, type Random } from '../../rl/random';

export interface TaskProblem {
  readonly prompt: string;
  readonly ground_truth: string;
  /** Chooses the scorer. */
  readonly data_source: string;
}

/** The chances that a writer of responses does each thing. */
export interface Habits {
  /** Takes the task's short cut, which is mostly wrong. */
  readonly guess: number;
  /** Makes one small mistake, at each place where one can be made. */
  readonly slip: number;
  /** Says "wait" before answering. */
  readonly ramble: number;
}

export const CAREFUL: Habits = { guess: 0, slip: 0, ramble: 0.5 };
/** Gives RL good and bad habits to choose between. */
export const CARELESS: Habits = { guess: 0.55, slip: 0.03, ramble: 0.6 };

const RAMBLE_ON = 0.75;

export function rambling(habits: Habits, random: Random): string {
  let waits = 0;
  while (random() < (waits === 0 ? habits.ramble : RAMBLE_ON)) waits++;
  return ' wait'.repeat(waits);
}

export interface Task<P extends TaskProblem = TaskProblem> {
  /** Every word of the task, so that its tokenizer can give each one token. */
  readonly words: readonly string[];
  /** Any of the task's problems, held-out or not. */
  draw(random: Random): P;
  /** A response for supervised training. */
  demonstrate(problem: P, habits: Habits, random: Random): string;
}

/** ` 0`, ` 1`, … */
export const numberWords = (count: number): string[] =>
  Array.from({ length: count }, (_, n) => ` ${n}`);

export type Side = 'training' | 'held-out';

export function promptId(prompt: string): string {
  return hashText(prompt).toString(16).padStart(8, '0');
}

/** A fifth of prompts are held out, by their text, so no seed or stage ever trains on one. */
export function sideOf(prompt: string): Side {
  return hashText(prompt) % 5 === 0 ? 'held-out' : 'training';
}

/** `count` different problems from one side. */
export function drawProblems<P extends TaskProblem>(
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
