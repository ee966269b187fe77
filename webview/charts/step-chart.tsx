import type { Chart, ChartConfiguration, ChartDataset, ChartEvent, Plugin } from 'chart.js';
import type { VNode } from 'preact';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import type { Band, Curve, Unit } from '../../src/protocol';
import { formatNumber } from '../../src/shared/format';
import { ChartCanvas } from './chart-canvas';
import { axis, faded } from './style';
import { Chip } from '../controls/plain';
import { theme } from '../theme';
import { formatTick } from '../units';
import { shadedRange, shading } from './shading';
import { hoverStep, zoomRange } from './state';

export interface Line {
  readonly curve: Curve;
  readonly colour: string;
  readonly dash?: number[] | undefined;
}

interface StepChartProps {
  readonly label: string;
  /** A new array redraws the chart. */
  readonly lines: readonly Line[];
  readonly unit: Unit | undefined;
  readonly range: readonly [number, number];
  readonly log: boolean;
  readonly band?: Band | undefined;
  readonly span?: readonly [number, number] | undefined;
  readonly step: number;
  /** A click, and a double click. */
  readonly onPick: (point: Point) => void;
  readonly onOpen: (point: Point) => void;
}

interface Point {
  readonly step: number;
  /** An index into `lines`. */
  readonly line: number;
}

export const fitsLogScale = (lines: readonly Line[]): boolean =>
  lines
    .flatMap(({ curve }) => [curve, ...curve.superseded])
    .every(({ value, spread }) => !(spread?.low ?? value).some((y) => y <= 0));

/** Points are drawn only where they are this few. */
const SPARSE = 25;

function datasets({ curve, colour, dash }: Line, sparse = SPARSE): ChartDataset<'line'>[] {
  const line = (
    values: Float64Array,
    stroke: string,
    width: number,
    dots: boolean,
  ): ChartDataset<'line'> => ({
    data: Array.from(values, (y, i) => ({ x: curve.step[i], y })).filter(({ y }) =>
      Number.isFinite(y),
    ),
    borderColor: stroke,
    backgroundColor: stroke,
    borderWidth: width,
    borderDash: dash ?? [],
    borderJoinStyle: 'round',
    pointRadius: dots && values.length <= sparse ? 1.75 : 0,
    pointHoverRadius: dots && values.length <= sparse ? 1.75 : 0,
  });
  const replaced = curve.superseded.flatMap((stretch) =>
    datasets({ curve: stretch, colour: faded(colour, 0.4), dash: [3, 2] }, 1),
  );
  if (!curve.smoothed) return [line(curve.value, colour, 1.5, true), ...replaced];
  return [
    line(curve.smoothed, colour, 1.75, false),
    line(curve.value, faded(colour, 0.3), 1, true),
    ...replaced,
  ];
}

/** The cursor, the crosshair that all charts share, and a marker at each value that is not finite. */
function marks(current: () => StepChartProps): Plugin {
  return {
    id: 'marks',
    afterDatasetsDraw({ ctx, chartArea: { left, right, top, bottom }, scales }) {
      const rule = (step: number, colour: string, dash: number[], cap = ''): void => {
        const x = Math.round(scales.x.getPixelForValue(step)) + 0.5;
        if (x < left - 1 || x > right + 1) return;
        ctx.strokeStyle = ctx.fillStyle = colour;
        ctx.setLineDash(dash);
        ctx.stroke(new Path2D(`M${x},${top}V${bottom}`));
        ctx.fillText(cap, x, top + 8);
      };
      const { text, error, font } = theme.peek();
      ctx.save();
      Object.assign(ctx, { lineWidth: 1, textAlign: 'center', font: `bold 12px ${font}` });
      const { lines } = current();
      for (const { curve, colour } of lines) {
        curve.value.forEach((value, i) => {
          if (!Number.isFinite(value))
            rule(curve.step[i], lines.length > 1 ? colour : error, [1, 3], '×');
        });
      }
      rule(current().step, faded(text, 0.6), []);
      rule(hoverStep.peek() ?? -Infinity, faded(text, 0.45), [3, 3]);
      ctx.restore();
    },
  };
}

/** The drawn point nearest the pointer, so that a click on a thinned spike lands on the spike. */
function pointUnder(event: ChartEvent, chart: Chart, lines: readonly Line[]): Point | undefined {
  const [x, y] = [event.x ?? 0, event.y ?? 0];
  let best: (Point & { distance: number }) | undefined;
  for (const [line, { curve }] of lines.entries()) {
    for (const [i, step] of curve.step.entries()) {
      const across = Math.abs(chart.scales.x.getPixelForValue(step) - x);
      const upright = Math.abs(chart.scales.y.getPixelForValue(curve.value[i]) - y);
      const distance = across + (Number.isFinite(upright) ? upright / 20 : 0);
      if (!best || distance < best.distance) best = { step, line, distance };
    }
  }
  return best;
}

export function ResetZoom(): VNode | null {
  return zoomRange.value && <Chip onClick={() => (zoomRange.value = null)}>Reset zoom</Chip>;
}

/** Series over steps. A drag zooms all such charts. */
export function StepChart(props: StepChartProps): VNode {
  const { label, lines, unit, step, band } = props;
  const log = props.log && fitsLogScale(lines);
  const hovered = useRef<Point | undefined>(undefined);
  const chart = useRef<Chart | null>(null);
  const latest = useRef(props);
  latest.current = props;
  const [min, max] = zoomRange.value ?? props.range;
  const colours = theme.value;

  const config = useMemo(
    (): ChartConfiguration => ({
      type: 'line',
      data: { datasets: lines.flatMap((line) => datasets(line)) },
      plugins: [shading(() => latest.current), marks(() => latest.current)],
      options: {
        parsing: false,
        layout: { padding: { right: 4 } },
        scales: {
          x: axis(colours, {
            format: (x) => formatNumber(x, 9),
            grid: false,
            wholeNumbers: true,
            ticks: 7,
            min,
            max,
          }),
          y: {
            ...shadedRange({ band, lines }),
            ...axis(colours, {
              format: (y) => formatTick(y, unit),
              log,
              width: 46,
              // Around a flat 0, Chart.js would draw negative shares.
              min: lines.every(
                ({ curve }) => curve.value.every((y) => y === 0) && curve.superseded.length === 0,
              )
                ? 0
                : undefined,
              wholeNumbers: unit === 'rounds',
            }),
          },
        },
        onHover(event, _, drawn) {
          // Chart.js replays the last event on an update, also after the pointer has left.
          if (!drawn.canvas.matches(':hover')) return;
          hovered.current = pointUnder(event, drawn, lines);
          hoverStep.value = hovered.current?.step;
        },
        onClick(event, _, drawn) {
          hovered.current = pointUnder(event, drawn, lines);
          if (hovered.current) latest.current.onPick(hovered.current);
        },
        plugins: {
          tooltip: { enabled: false },
          zoom: {
            limits: { x: { min: props.range[0], max: props.range[1], minRange: 2 } },
            zoom: {
              mode: 'x',
              drag: { enabled: true, threshold: 6, backgroundColor: faded(colours.line, 0.2) },
              wheel: { enabled: true, modifierKey: 'ctrl' },
              onZoom: ({ chart: { scales } }) => (zoomRange.value = [scales.x.min, scales.x.max]),
            },
          },
        },
      },
    }),
    [lines, unit, log, min, max, colours, band?.low, band?.high],
  );

  useEffect(() => chart.current?.draw(), [step]);
  useEffect(() => hoverStep.subscribe(() => chart.current?.draw()), []);

  return (
    <ChartCanvas
      config={config}
      label={label}
      chartRef={chart}
      onLeave={() => (hoverStep.value = undefined)}
      onDoubleClick={() => {
        if (hovered.current) props.onOpen(hovered.current);
      }}
    />
  );
}
