import { randomInteger } from '../../rl/random';
import { numberWords, rambling, type Task, type TaskProblem } from './task';

const ascending = (items: readonly number[]): number[] => items.toSorted((a, b) => a - b);

/** `Sort 5 2 8 3:`, answered as ` \boxed{ 2 3 5 8}`. The short cut is to copy the digits as they are. */
export const sort: Task<TaskProblem & { readonly items: readonly number[] }> = {
  words: ['Sort', ' wait', ' \\', 'boxed', ...numberWords(10)],

  draw(random) {
    const items = Array.from({ length: randomInteger(random, 4, 5) }, () =>
      randomInteger(random, 1, 9),
    );
    return {
      items,
      prompt: `Sort ${items.join(' ')}:`,
      ground_truth: ascending(items).join(' '),
      data_source: 'math',
    };
  },

  demonstrate({ items }, habits, random) {
    const answer = random() < habits.guess ? items : ascending(items);
    const written = answer.map(
      (item) => ` ${random() < habits.slip ? randomInteger(random, 1, 9) : item}`,
    );
    return `${rambling(habits, random)} \\boxed{${written.join('')}}`;
  },
};
