// DPO's curves as SVG pictures, which need no canvas and no fonts.
import { extent, nice, ticks } from 'd3-array';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomically } from '../../platform/atomic';
import { atPath } from '../../platform/errors';
import type { Series } from '../../run/metrics';

/** Each series is drawn for training, and for validation under its `eval_` name. */
const PLOTS: readonly { file: string; title: string; series: Record<string, string> }[] = [
  { file: 'loss', title: 'Loss', series: { '': 'loss' } },
  { file: 'accuracy', title: 'Preference accuracy', series: { '': 'rewards/accuracies' } },
  { file: 'margin', title: 'Reward margin', series: { '': 'rewards/margins' } },
  {
    file: 'log_probs',
    title: 'Log-prob of a response',
    series: { chosen: 'logps/chosen', rejected: 'logps/rejected' },
  },
];
const COLOURS = ['#4269d0', '#d9730d'];
const WIDTH = 720;
const HEIGHT = 420;
const LEFT = 64;
const RIGHT = WIDTH - 24;
const TOP = 68;
const BOTTOM = HEIGHT - 48;

interface Line {
  readonly label: string;
  readonly style: string;
  readonly points: readonly (readonly [step: number, value: number])[];
}

function axis(
  values: readonly number[],
  from: number,
  to: number,
): { at: (value: number) => string; marks: number[] } {
  const [least = 0, most = 1] = extent(values);
  const [low, high] = least === most ? [least - 1, most + 1] : nice(least, most, 6);
  return {
    at: (value) => (from + ((value - low) / (high - low)) * (to - from)).toFixed(1),
    marks: ticks(low, high, 6),
  };
}

function picture(title: string, lines: readonly Line[]): string {
  const all = lines.flatMap(({ points }) => points);
  const x = axis(
    all.map(([step]) => step),
    LEFT,
    RIGHT,
  );
  const y = axis(
    all.map(([, value]) => value),
    BOTTOM,
    TOP,
  );
  const text = (
    left: number | string,
    top: number | string,
    anchor: string,
    content: number | string,
  ): string => `<text x="${left}" y="${top}" dy="4" text-anchor="${anchor}">${content}</text>`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${HEIGHT}" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="12">`,
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="white"/>`,
    `<text x="${LEFT}" y="26" font-size="16">${title}</text>`,
    ...y.marks.map(
      (mark) =>
        `<path d="M${LEFT},${y.at(mark)}H${RIGHT}" stroke="#ddd"/>${text(LEFT - 8, y.at(mark), 'end', mark)}`,
    ),
    ...x.marks
      .filter(Number.isInteger)
      .map((mark) => text(x.at(mark), BOTTOM + 14, 'middle', mark)),
    text((LEFT + RIGHT) / 2, BOTTOM + 32, 'middle', 'step'),
    ...lines.map(({ label, style, points }, i) => {
      const path = points.map(([step, value]) => `${x.at(step)},${y.at(value)}`).join('L');
      const key = LEFT + 156 * i;
      return `<path d="M${path}h0M${key},46h18" fill="none" stroke-linecap="round" stroke-linejoin="round" ${style}/>${text(key + 24, 46, 'start', label)}`;
    }),
    '</svg>\n',
  ].join('\n');
}

export function writePlots(
  folder: string,
  name: string,
  logged: ReadonlyMap<string, Series>,
): void {
  atPath(folder, () => mkdirSync(folder, { recursive: true }));
  for (const { file, title, series } of PLOTS) {
    const lines = Object.entries(series).flatMap(([side, key], i) =>
      (['training', 'validation'] as const).map((split): Line => {
        const { step = [], value = [] } =
          logged.get(split === 'training' ? key : `eval_${key}`) ?? {};
        return {
          label: `${side} ${split}`.trim(),
          style: `stroke="${COLOURS[i]}" ${split === 'training' ? 'stroke-opacity="0.4"' : 'stroke-width="2.5"'}`,
          points: step
            .map((at, k) => [at, value[k]] as const)
            .filter(([, y]) => Number.isFinite(y)),
        };
      }),
    );
    writeAtomically(
      join(folder, `${name}_${file}.svg`),
      picture(
        title,
        lines.filter(({ points }) => points.length > 0),
      ),
    );
  }
}
