// `npm run bench:shift`: prints the shift detector's table in docs/benchmarks.md.
import { detections, falseAlarms, STEADY } from '../support/shifts';

const row = (what, share) => console.log(`| ${what} | ${(100 * share).toFixed(1)}% |`);

console.log('| Data | Checks that report a shift |\n| --- | --- |');
for (const [prompts, chance] of Object.entries(STEADY))
  row(`Steady prompts ${prompts}`, falseAlarms(chance).alarms);
row(
  'The first of those, with no `groups` given',
  falseAlarms(STEADY['of every difficulty'], { checks: 1000, grouped: false }).alarms,
);
for (const to of [0.6, 0.7, 0.8, 0.9]) row(`Success jumps from 0.5 to ${to}`, detections(to));
