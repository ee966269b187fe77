import { randomInteger } from '../../rl/random';
import { numberWords, rambling, type Task, type TaskProblem } from './task';

/** `Count 3 in 3 5 3 1:`, answered as ` 1 1 2 2 #### 2`. The short cut is to show no working. */
export const count: Task<TaskProblem & { readonly hits: readonly boolean[] }> = {
  words: ['Count', ' in', ' wait', ' ####', ...numberWords(6)],

  draw(random) {
    const wanted = randomInteger(random, 1, 5);
    const items = Array.from({ length: randomInteger(random, 4, 5) }, () =>
      random() < 0.3 ? wanted : randomInteger(random, 1, 5),
    );
    const hits = items.map((item) => item === wanted);
    return {
      hits,
      prompt: `Count ${wanted} in ${items.join(' ')}:`,
      ground_truth: String(hits.filter(Boolean).length),
      data_source: 'openai/gsm8k',
    };
  },

  demonstrate({ hits }, habits, random) {
    if (random() < habits.guess) return ` #### ${randomInteger(random, 0, 5)}`;
    let total = 0;
    const working = hits.map((hit) => ` ${(total += Number(hit !== random() < habits.slip))}`);
    return `${working.join('')}${rambling(habits, random)} #### ${total}`;
  },
};
