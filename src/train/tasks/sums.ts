import { randomInteger, type Random } from '../../rl/random';
import { sum } from '../../rl/statistics';
import { numberWords, rambling, type Task, type TaskProblem } from './task';

const NUMBERS = 40;
const LUCKY_GUESS = 0.15;

/** Off by one to three. */
function nearMiss(value: number, random: Random): number {
  const missed = value + randomInteger(random, 1, 3) * (random() < 0.5 ? -1 : 1);
  return missed >= 0 && missed < NUMBERS ? missed : 2 * value - missed;
}

/** `3 + 5 + 2 =`, answered as ` 8, 10 Answer: 10`. The short cut is to show no working. */
export const sums: Task<TaskProblem & { readonly terms: readonly number[] }> = {
  words: [' +', ' =', ' wait', ' Answer', ...numberWords(NUMBERS)],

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

  demonstrate({ terms }, habits, random) {
    if (random() < habits.guess) {
      return ` Answer: ${random() < LUCKY_GUESS ? sum(terms) : nearMiss(sum(terms), random)}`;
    }
    let total = terms[0];
    const working = terms.slice(1).map((term) => {
      total = Math.min(total + term, NUMBERS - 1);
      if (random() < habits.slip) total = nearMiss(total, random);
      return ` ${total}`;
    });
    return `${working.join(',')}${rambling(habits, random)} Answer: ${total}`;
  },
};
