// Every draw is seeded, so each statistical test has one outcome.
import { describe, expect, test } from 'vitest';
import {
  DistributionShiftDetector,
  GRPOAdaptiveSampler,
  OnPolicyAdaptiveSampler,
  PPOAdaptiveClipping,
} from '../../src';
import { randomNormal, randomStream } from '../../src/rl/random';
import { mean } from '../support/recompute';

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

function samplerOf(advantages, options) {
  const sampler = new OnPolicyAdaptiveSampler(options);
  advantages.forEach((advantage, id) =>
    sampler.addTrajectory({ id, advantages: [advantage, advantage] }),
  );
  return sampler;
}

describe('OnPolicyAdaptiveSampler', () => {
  const ADVANTAGES = [0, 0, 0.1, -0.3, 0.5, -1, 2, 4];
  const squared = ({ advantages }) => 1 + advantages[0] ** 2;
  const TRUE_MEAN = mean(ADVANTAGES.map((advantage) => 1 + advantage ** 2));
  /** The weighted mean of each of many small batches. */
  const estimates = (sampler, weigh = true) => {
    const random = randomStream('estimates');
    return times(60_000, () => {
      const { trajectories, weights } = sampler.sampleBatch(4, random);
      return mean(
        trajectories.map((trajectory, i) => (weigh ? weights[i] : 1) * squared(trajectory)),
      );
    });
  };
  const errorOf = (values) => {
    const centre = mean(values);
    return {
      bias: centre - TRUE_MEAN,
      noise: Math.sqrt(mean(values.map((v) => (v - centre) ** 2)) / values.length),
    };
  };

  test.each([0.5, 1, 2])(
    'the weighted estimate is unbiased at temperature %d, and the unweighted one is not',
    (temperature) => {
      const sampler = samplerOf(ADVANTAGES, { temperature });
      const { bias, noise } = errorOf(estimates(sampler));
      expect(Math.abs(bias)).toBeLessThan(3.5 * noise);
      expect(noise).toBeLessThan(0.01 * TRUE_MEAN);
      expect(errorOf(estimates(sampler, false)).bias).toBeGreaterThan(2);
    },
  );

  test('a cap on the weights biases it', () => {
    const { bias, noise } = errorOf(estimates(samplerOf(ADVANTAGES, { max_weight: 2 })));
    expect(bias).toBeLessThan(-10 * noise);
  });

  test.each([0.5, 1, 2])('draws follow (priority + ε)^(1/%d)', (temperature) => {
    const masses = ADVANTAGES.map(
      (a) => (Math.abs(a) + 0.1 * mean(ADVANTAGES.map(Math.abs))) ** (1 / temperature),
    );
    const expected = masses.map((mass) => mass / (mean(masses) * masses.length));
    const draws = 200_000;
    const { trajectories, probabilities, weights } = samplerOf(ADVANTAGES, {
      temperature,
    }).sampleBatch(draws, randomStream('draws'));
    const counts = expected.map((_, id) => trajectories.filter((t) => t.id === id).length);
    const chiSquared = counts.reduce(
      (total, count, id) => total + (count - draws * expected[id]) ** 2 / (draws * expected[id]),
      0,
    );
    // The 99.9th percentile for 7 degrees of freedom.
    expect(chiSquared).toBeLessThan(24.3);
    expect(probabilities[0]).toBeCloseTo(expected[trajectories[0].id], 12);
    expect(weights[0]).toBeCloseTo(1 / (8 * expected[trajectories[0].id]), 12);
  });

  test('temperature changes the draw', () => {
    const shareOfLargest = (temperature) =>
      mean(
        samplerOf(ADVANTAGES, { temperature })
          .sampleBatch(5000, randomStream(1))
          .trajectories.map(({ id }) => +(id === 7)),
      );
    expect(shareOfLargest(0.5)).toBeGreaterThan(shareOfLargest(1) + 0.2);
    expect(shareOfLargest(1)).toBeGreaterThan(shareOfLargest(2) + 0.1);
  });

  test("it draws more than it holds, and a weight does not depend on the batch's other draws", () => {
    const sampler = samplerOf([0.1, 1], {});
    const weightOfFirst = (size) => {
      const { trajectories, weights } = sampler.sampleBatch(size, () => 0.999);
      expect(trajectories).toHaveLength(size);
      return weights[0];
    };
    expect(weightOfFirst(1)).toBeCloseTo(1.21 / (2 * 1.055), 12);
    expect(weightOfFirst(50)).toBe(weightOfFirst(1));
  });

  test.each([
    [[0, 0, 0], {}],
    [ADVANTAGES, { use_adaptive_weight: false }],
  ])('it is uniform for %j with %j', (advantages, options) => {
    expect(
      new Set(samplerOf(advantages, options).sampleBatch(100, randomStream(1)).weights),
    ).toEqual(new Set([1]));
  });

  test('the window is bounded by tokens and by age, and never cuts the latest step', () => {
    const stepsHeld = (options, steps) => {
      const sampler = new OnPolicyAdaptiveSampler(options);
      for (const step of steps) sampler.addTrajectory({ step, advantages: [1, 1, 1] }, step);
      return sampler.trajectories.map(({ step }) => step);
    };
    expect(stepsHeld({ buffer_size: 9 }, [1, 1, 2, 2])).toEqual([1, 2, 2]);
    expect(stepsHeld({ buffer_size: 4 }, [1, 2, 2, 2])).toEqual([2, 2, 2]);
    expect(stepsHeld({ max_age: 2 }, [1, 2, 3, 4])).toEqual([2, 3, 4]);
    expect(samplerOf(ADVANTAGES, { buffer_size: 5 }).trajectories.map(({ id }) => id)).toEqual([
      6, 7,
    ]);
  });

  test('bad input is refused', () => {
    expect(() => new OnPolicyAdaptiveSampler({ temperature: 0 })).toThrow(
      'temperature must be above 0',
    );
    expect(() => new OnPolicyAdaptiveSampler().sampleBatch(1)).toThrow('empty');
    expect(() => samplerOf([NaN])).toThrow('finite');
  });
});

describe('GRPOAdaptiveSampler', () => {
  const weightsOf = (rewards, options) => {
    const sampler = new GRPOAdaptiveSampler({ group_size: rewards.length, ...options });
    for (const reward of rewards) sampler.addSample({ prompt: [1, 2], reward });
    return sampler.sampleWithGrpoWeights().weights;
  };

  test('weights are signed advantages, and softmax is an option', () => {
    expect(weightsOf([0, 1, 2])).toEqual([-1, 0, 1].map((z) => expect.closeTo(z, 5)));
    expect(weightsOf([0, 4], { norm_adv_by_std: false })).toEqual([-2, 2]);
    expect(weightsOf([0.7, 0.7, 0.7])).toEqual([0, 0, 0]);
    expect(weightsOf([0, 2 * Math.log(3)], { weighting: 'softmax', temperature: 2 })).toEqual(
      [0.25, 0.75].map((w) => expect.closeTo(w, 12)),
    );
  });

  test('a group is whole, and of one prompt', () => {
    const sampler = new GRPOAdaptiveSampler();
    sampler.addSample({ prompt: 'a', reward: 1 });
    expect(() => sampler.sampleWithGrpoWeights()).toThrow('1 of its 8');
    expect(() => sampler.addSample({ prompt: 'b', reward: 1 })).toThrow("not the group's");
    sampler.clearGroup();
    times(8, (reward) => sampler.addSample({ prompt: 'b', reward }));
    expect(() => sampler.addSample({ prompt: 'b', reward: 1 })).toThrow('already has its 8');
    expect(sampler.sampleWithGrpoWeights().samples.map(({ reward }) => reward)).toEqual(
      times(8, (i) => i),
    );
  });
});

describe('PPOAdaptiveClipping', () => {
  test('an unchanged policy is never clipped under sampling weights, and they scale its gradient', () => {
    const random = randomStream('unchanged');
    const sampler = samplerOf(
      times(200, () => randomNormal(random) ** 3),
      { temperature: 0.5 },
    );
    const clipping = new PPOAdaptiveClipping({ initial_clip_range: 0.05 });
    let outside = 0;
    for (let round = 0; round < 200; round++) {
      const { trajectories, weights } = sampler.sampleBatch(32, random);
      const advantages = trajectories.flatMap((t) => t.advantages);
      const log_prob = advantages.map(() => -3 * random());
      const batch = {
        offsets: times(33, (i) => 2 * i),
        old_log_prob: log_prob,
        log_prob,
        advantages,
        weights,
      };
      const { statistics, grad_log_prob } = clipping.computePpoLoss(batch);
      expect(statistics).toMatchObject({ clip_fraction: 0, kl: 0 });
      expect(grad_log_prob[0]).toBeCloseTo((-weights[0] * advantages[0]) / 64, 12);
      outside += weights.filter((weight) => Math.abs(weight - 1) > 0.05).length;
    }
    expect(outside).toBeGreaterThan(0.9 * 200 * 32);
    expect(clipping.adaptClipRange()).toBe(0.05);
  });

  test('the loss and its statistics', () => {
    const batch = {
      offsets: [0, 1, 2],
      old_log_prob: [-1, -1],
      log_prob: [-1 + Math.log(2), -1],
      advantages: [1, -1],
      weights: [0.5, 3],
    };
    const { loss, statistics } = new PPOAdaptiveClipping().computePpoLoss(batch);
    expect(loss).toBeCloseTo((-0.5 * 1.2 + 3) / 2, 12);
    // The combined weights are 1 and 3.
    const expected = {
      kl: -Math.log(2) / 2,
      clip_fraction: 0.5,
      weight_variance: 1,
      effective_sample_share: 0.8,
      clip_range: 0.2,
    };
    for (const [name, value] of Object.entries(expected))
      expect(statistics[name], name).toBeCloseTo(value, 12);
    expect(() => new PPOAdaptiveClipping().computePpoLoss({ ...batch, weights: [1, -1] })).toThrow(
      'positive',
    );
  });

  test('high KL narrows the range, else much clipping widens it, within its limits', () => {
    const after = (rounds, kl, clip_fraction) => {
      const clipping = new PPOAdaptiveClipping();
      return times(rounds, () => clipping.adaptClipRange({ kl, clip_fraction })).at(-1);
    };
    expect([after(1, 0.03, 0.9), after(1, 0.01, 0.02), after(1, 0.01, 0.005)]).toEqual([
      0.19, 0.21, 0.2,
    ]);
    expect([after(99, 1, 0), after(99, 0, 1)]).toEqual([0.05, 0.5]);
  });

  test('with no reading it goes by the losses since the last call', () => {
    const clipping = new PPOAdaptiveClipping();
    clipping.computePpoLoss({
      offsets: [0, 1],
      old_log_prob: [-1],
      log_prob: [-1.1],
      advantages: [1],
    });
    expect([clipping.adaptClipRange(), clipping.adaptClipRange()]).toEqual([0.19, 0.19]);
  });
});

describe('DistributionShiftDetector', () => {
  const after = (batches, options) => {
    const detector = new DistributionShiftDetector(options);
    for (const batch of batches) detector.update(batch);
    return detector.detectShift();
  };
  const constant = (reward, value) => ({
    rewards: times(100, () => reward),
    values: value && times(100, () => value),
  });

  test('a jump from one constant to another is caught, and a constant is not', () => {
    expect(after([constant(0.7), constant(0.7), constant(0.7)])).toEqual({
      ready: true,
      shift_detected: false,
      shift_magnitude: 0,
    });
    expect(after([constant(0), constant(1)])).toEqual({
      ready: true,
      shift_detected: true,
      shift_magnitude: 2,
    });
    expect(after([constant(0)]).ready).toBe(false);
  });

  test('a shift in the values alone is caught', () => {
    expect(after([constant(1, 0.2), constant(1, 0.6)]).shift_detected).toBe(true);
  });

  test('a significant shift below the threshold is none', () => {
    const batches = [constant(0), constant(1)];
    expect(after(batches, { shift_threshold: 2.5 })).toMatchObject({
      shift_detected: false,
      shift_magnitude: 2,
    });
  });

  test('what leaves the window is forgotten', () => {
    expect(after([constant(0), ...times(10, () => constant(1))]).shift_magnitude).toBe(0);
  });
});
