// A short form of `npm run bench:shift`. Every draw is seeded, so each test has one outcome.
import { expect, test } from 'vitest';
import { detections, falseAlarms, STEADY } from '../support/shifts';

test.each(Object.entries(STEADY))(
  'false alarms are under one in a hundred checks, on steady prompts %s',
  (_, chance) => {
    const { alarms, overThreshold } = falseAlarms(chance);
    expect(alarms).toBeLessThan(0.01);
    // The threshold alone would not do.
    expect(overThreshold).toBeGreaterThan(0.3);
  },
);

test('taking the responses as independent would raise many', () => {
  expect(
    falseAlarms(STEADY['of every difficulty'], { checks: 500, grouped: false }).alarms,
  ).toBeGreaterThan(0.05);
});

test.each([
  [0.8, 0.85],
  [0.9, 0.99],
])(
  'a rise in success from 0.5 to %d is caught at its first step, in over %d of trials',
  (to, least) => {
    expect(detections(to)).toBeGreaterThan(least);
  },
);
