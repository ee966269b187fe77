import { centred, groupAdvantages, standardised } from '../advantages';
import { requireEach } from '../options';
import { softmax } from '../softmax';

/** One response. It may carry anything else, and comes back as it is. */
export interface GroupSample {
  /** Text, token ids or messages. */
  readonly prompt: unknown;
  readonly reward: number;
}

export const GROUP_WEIGHTINGS = ['signed', 'softmax'] as const;

export interface GrpoSamplerOptions {
  /** The default is 8. */
  readonly group_size?: number | undefined;
  /** The default is `signed`. */
  readonly weighting?: (typeof GROUP_WEIGHTINGS)[number] | undefined;
  /** Whether signed weights are divided by the group's standard deviation. The default is true. */
  readonly norm_adv_by_std?: boolean | undefined;
  /** Divides the rewards in the softmax. The default is 1. */
  readonly temperature?: number | undefined;
}

/**
 * Collects the responses to one prompt, and weighs them against each other. The weights are
 * advantages, for the clipped loss. They are not sampling weights.
 *
 *   signed    (reward − mean) / (deviation + 1e-6), as in GRPO
 *   softmax   softmax(reward / temperature). All are positive, so this imitates the better responses.
 */
export class GRPOAdaptiveSampler<T extends GroupSample = GroupSample> {
  private samples: T[] = [];
  private readonly size: number;
  private readonly weigh: (rewards: number[]) => number[];

  constructor({
    group_size = 8,
    weighting = 'signed',
    norm_adv_by_std = true,
    temperature = 1,
  }: GrpoSamplerOptions = {}) {
    requireEach('a whole number above 0', { group_size });
    requireEach('above 0', { temperature });
    if (!GROUP_WEIGHTINGS.includes(weighting))
      throw new RangeError(`weighting must be signed or softmax, not ${weighting}.`);
    const estimator = norm_adv_by_std ? standardised() : centred;
    this.size = group_size;
    this.weigh = (rewards) =>
      weighting === 'softmax'
        ? [...softmax(rewards, temperature).probs]
        : groupAdvantages(
            rewards,
            rewards.map(() => 0),
            estimator,
          );
  }

  addSample(sample: T): void {
    const first = this.samples.at(0) ?? sample;
    if (!Number.isFinite(sample.reward))
      throw new RangeError(`A reward must be finite, not ${sample.reward}.`);
    if (this.samples.length === this.size)
      throw new RangeError(
        `The group already has its ${this.size} samples. Call clearGroup first.`,
      );
    if (JSON.stringify(first.prompt) !== JSON.stringify(sample.prompt)) {
      throw new RangeError("This sample's prompt is not the group's. Call clearGroup first.");
    }
    this.samples.push(sample);
  }

  /** The whole group, in the order added. */
  sampleWithGrpoWeights(): { samples: T[]; weights: number[] } {
    if (this.samples.length < this.size)
      throw new RangeError(`The group has ${this.samples.length} of its ${this.size} samples.`);
    return {
      samples: [...this.samples],
      weights: this.weigh(this.samples.map(({ reward }) => reward)),
    };
  }

  clearGroup(): void {
    this.samples = [];
  }
}
