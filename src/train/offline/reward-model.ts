import { bradleyTerryLoss } from '../../rl/losses/bradley-terry';
import { PAIR_SIDES } from '../../run/step';
import type { Method, Setting } from '../method';
import { offline } from './offline';
import { ON_PAIRS, preferenceMetrics } from './pairs';

/** The weight of the term that keeps scores around 0. */
const CENTRING = 0.01;

/** A response's score is the head's output at its last token. */
export function rewardModel(setting: Setting): Promise<Method> {
  return offline(setting, {
    ...ON_PAIRS,
    assess: (_, outputs) =>
      outputs.map((pair) => {
        const scores = pair.map(({ scalar }) => scalar[scalar.length - 1]);
        const { loss, chosenDerivative, rejectedDerivative } = bradleyTerryLoss(
          scores[0],
          scores[1],
          CENTRING,
        );
        return {
          measurements: pair.map(({ scalar }, i) => ({
            side: PAIR_SIDES[i],
            reward: scores[i],
            signals: { prefix_score: scalar },
          })),
          derivatives: [chosenDerivative, rejectedDerivative].map((slope, i) => ({
            scalar: new Float64Array(pair[i].scalar.length).with(-1, slope),
          })),
          metrics: { loss, ...preferenceMetrics(scores[0], scores[1]) },
        };
      }),
  });
}
