// Data made from a built-in task, for a config that names none.
import { InputError } from '../../platform/errors';
import type { JsonObject } from '../../platform/json';
import { randomInteger, randomStream } from '../../rl/random';
import { taskProblems } from '../data/prompts';
import type { Setting } from '../method';
import { generateGroups, type ScoredSample } from '../rollouts';
import { TASKS } from '../tasks';
import { CAREFUL } from '../tasks/task';

const PROMPTS_A_ROUND = 64;
/** It gives up when fewer than one prompt in this many makes a pair. */
const MOST_PROMPTS_A_PAIR = 20;

/** Right answers, with their working. */
export function makeDemonstrations({ config: { data, seed } }: Setting): JsonObject[] {
  const task = TASKS[data.task];
  const random = randomStream(seed, 'demonstrations');
  return Array.from({ length: data.num_synthetic_samples }, () => {
    const problem = task.draw(random);
    return {
      prompt: problem.prompt,
      completion: task.demonstrate(problem, CAREFUL, random),
      ground_truth: problem.ground_truth,
    };
  });
}

/** For each prompt, the reference model's best and worst sample, where their rewards differ. */
export async function makePairs(setting: Setting): Promise<JsonObject[]> {
  const { config, reference } = setting;
  const { task, num_synthetic_samples: wanted } = config.data;
  // A pair is stored as text, which must give back the tokens that were sampled.
  const isWhole = ({ response = '', tokens }: ScoredSample): boolean =>
    [...reference.tokenizer.encode(response), reference.endIds[0]].join() === tokens.ids.join();
  const pairs: JsonObject[] = [];
  for (let round = 0; pairs.length < wanted; round++) {
    if (round > 2 && round * PROMPTS_A_ROUND > MOST_PROMPTS_A_PAIR * pairs.length) {
      throw new InputError(
        `Only ${pairs.length} of ${round * PROMPTS_A_ROUND} prompts got whole responses with different rewards, which a pair needs. Raise rollout.n, rollout.temperature or data.max_response_length, or name pairs in data.train_files.`,
      );
    }
    const random = randomStream(config.seed, 'pairs', round);
    const problems = taskProblems(
      setting,
      Array.from({ length: PROMPTS_A_ROUND }, () => TASKS[task].draw(random)),
    );
    for (const group of await generateGroups(setting, {
      model: reference,
      step: 0,
      problems,
      n: config.rollout.n,
      firstGroup: 0,
      random,
    })) {
      const whole = group.filter(isWhole);
      const rewards = whole.map(({ reward }) => reward);
      if (new Set(rewards).size < 2) continue;
      const [chosen, rejected] = [Math.max(...rewards), Math.min(...rewards)].map((reward) => {
        const tied = whole.filter((sample) => sample.reward === reward);
        return tied[randomInteger(random, 0, tied.length - 1)].response;
      });
      pairs.push({
        prompt: group[0].prompt,
        chosen,
        rejected,
        ground_truth: group[0].ground_truth,
      });
    }
  }
  return pairs.slice(0, wanted);
}
