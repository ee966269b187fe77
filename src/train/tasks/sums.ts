import { randomInteger, type Random } from '../../rl/random';
import { sum } from '../../rl/statistics';
import type { Problem, Task } from './task';

export interface Sum extends Problem {
  readonly terms: readonly number[];
}

/** `3 + 5 + 2 =`, answered as ` 8, 10 Answer: 10`. */
export const sums: Task<Sum> = {
  draw(random) {
    const terms = Array.from({ length: randomInteger(random, 3, 4) }, () =>
      randomInteger(random, 1, 9),
    );
    return {
      terms,
      prompt: `${terms.join(' + ')} =`,
      ground_truth: String(sum(terms)),
      data_source: 'math_dapo',
    };
  },
};

const NUMBERS = 40;

/** Every word of the task, so that the tokenizer can give each one token. */
export const SUMS_WORDS = [
  ' +',
  ' =',
  ' wait',
  ' Answer',
  ...Array.from({ length: NUMBERS }, (_, n) => ` ${n}`),
];

/** The chances that a writer of warm-start responses does each thing. */
export interface Habits {
  /** Answers with no working. */
  readonly guess: number;
  /** Gets one running total wrong. */
  readonly slip: number;
  /** Says "wait" before answering. */
  readonly ramble: number;
}

export const CAREFUL: Habits = { guess: 0, slip: 0, ramble: 0.5 };
/** Gives RL good and bad habits to choose between. */
export const CARELESS: Habits = { guess: 0.55, slip: 0.03, ramble: 0.6 };

const LUCKY_GUESS = 0.15;
const RAMBLE_ON = 0.75;

/** Off by one to three. */
function nearMiss(value: number, random: Random): number {
  const missed = value + randomInteger(random, 1, 3) * (random() < 0.5 ? -1 : 1);
  return missed >= 0 && missed < NUMBERS ? missed : 2 * value - missed;
}

export function writeResponse({ terms }: Sum, habits: Habits, random: Random): string {
  if (random() < habits.guess) {
    return ` Answer: ${random() < LUCKY_GUESS ? sum(terms) : nearMiss(sum(terms), random)}`;
  }
  let total = terms[0];
  const working = terms.slice(1).map((term) => {
    total = Math.min(total + term, NUMBERS - 1);
    if (random() < habits.slip) total = nearMiss(total, random);
    return ` ${total}`;
  });
  let waits = 0;
  while (random() < (waits === 0 ? habits.ramble : RAMBLE_ON)) waits++;
  return `${working.join(',')}${' wait'.repeat(waits)} Answer: ${total}`;
}
