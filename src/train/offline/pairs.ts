// What DPO and the reward model share.
import type { StepMetrics } from '../metrics';
import { parsePairs } from './examples';
import type { Objective } from './offline';
import { makePairs } from './synthetic';

export const ON_PAIRS: Omit<Objective, 'assess'> = {
  examples: 'pairs',
  parse: parsePairs,
  synthesise: makePairs,
  weightOf: () => 1,
};

/** By TRL's names. As there, a tie is not a win, so an untrained model's accuracy is 0. */
export function preferenceMetrics(chosen: number, rejected: number): StepMetrics {
  return {
    'rewards/accuracies': Number(chosen > rejected),
    'rewards/margins': chosen - rejected,
    'rewards/chosen': chosen,
    'rewards/rejected': rejected,
  };
}
