export const softplus = (x: number): number => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));
export const sigmoid = (x: number): number => 1 / (1 + Math.exp(-x));

/**
 * A reward model's loss on one pair: −log σ(chosen − rejected) + c·(chosen + rejected)².
 * The first term fixes scores only up to a constant, and the second keeps them around 0.
 */
export function bradleyTerryLoss(
  chosen: number,
  rejected: number,
  c: number,
): { loss: number; chosenDerivative: number; rejectedDerivative: number } {
  const slope = -sigmoid(rejected - chosen);
  const pull = 2 * c * (chosen + rejected);
  return {
    loss: softplus(rejected - chosen) + c * (chosen + rejected) ** 2,
    chosenDerivative: pull + slope,
    rejectedDerivative: pull - slope,
  };
}
