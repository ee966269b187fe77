import type { ChartConfiguration, ChartDataset } from 'chart.js';
import type { AnnotationOptions } from 'chartjs-plugin-annotation';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { ClippingView, RatioPoint } from '../../../src/protocol';
import { CLIP_STATES, type ClipState } from '../../../src/rl/losses/policy-loss';
import { formatCount, formatNumber } from '../../../src/shared/format';
import { ChartCanvas } from '../../charts/chart-canvas';
import { axis, faded, tooltipStyle } from '../../charts/style';
import { theme, type Theme } from '../../theme';
import { loneText } from '../rollouts/token-text';
import { openRollouts, TRAIN } from '../state';

const plain = (value: number): string => formatNumber(value, 4);
const describeState = (state: ClipState): string =>
  state === 'none' ? 'not clipped' : `clipped ${state}`;

/** A line at each bound. They do not stretch the axis, so a far dual clip stays out of view. */
function bounds(
  { settings }: ClippingView,
  scaleID: 'x' | 'y',
  colours: Theme,
): AnnotationOptions[] {
  const at = {
    low: 1 - settings.clip_ratio_low,
    high: 1 + settings.clip_ratio_high,
    dual: settings.clip_ratio_c,
  };
  const states =
    settings.loss === 'vanilla' && Number.isFinite(at.dual)
      ? (['low', 'high', 'dual'] as const)
      : (['low', 'high'] as const);
  return states.map((state) => ({
    type: 'line',
    scaleID,
    value: at[state],
    adjustScaleRange: state !== 'dual',
    borderColor: colours.clip[state],
    borderWidth: 1,
    borderDash: [4, 3],
    label: {
      display: true,
      content: plain(at[state]),
      position: scaleID === 'x' ? 'start' : 'end',
      color: colours.text,
      backgroundColor: colours.background,
      font: { family: colours.font, size: 10, weight: 'normal' },
      padding: 2,
    },
  }));
}

function histogramConfig(
  view: ClippingView,
  colours: Theme,
): ChartConfiguration<'bar', { x: number; y: number }[]> {
  const { from, binWidth, bins, beyond } = view.histogram;
  const last = bins.none.length - 1;
  const lastFilled = bins.none.findLastIndex((_, bin) =>
    CLIP_STATES.some((state) => bins[state][bin] > 0),
  );
  const span = (bin: number): string => {
    const [start, end] = [from + bin * binWidth, from + (bin + 1) * binWidth].map((x) =>
      plain(Number(x.toFixed(9))),
    );
    return bin === last && beyond > 0 ? `Ratio ${start} or more` : `Ratio ${start} to ${end}`;
  };
  // A logarithmic axis cannot stack, so each state's bar stands on the floor, behind the ones before it.
  const upTo = (state: number, bin: number): number =>
    CLIP_STATES.slice(0, state + 1).reduce((total, s) => total + bins[s][bin], 0);
  return {
    type: 'bar',
    data: {
      datasets: CLIP_STATES.map((state, i) => ({
        data: bins[state].map((count, bin) => ({
          x: from + (bin + 0.5) * binWidth,
          y: count > 0 ? upTo(i, bin) : NaN,
        })),
        backgroundColor: state === 'none' ? colours.neutral : colours.clip[state],
        grouped: false,
        barPercentage: 0.85,
        categoryPercentage: 1,
      })),
    },
    options: {
      interaction: { mode: 'index', intersect: false },
      scales: {
        x: {
          ...axis(colours, {
            format: plain,
            title: beyond > 0 ? `ratio (the last bar includes ${beyond} larger ratios)` : 'ratio',
            grid: false,
            ticks: 8,
            min: from,
            max: Math.max(
              from + (lastFilled + 2) * binWidth,
              1 + 1.5 * view.settings.clip_ratio_high,
            ),
          }),
          offset: false,
        },
        y: axis(colours, { format: plain, title: 'tokens', log: true, min: 0.6, width: 52 }),
      },
      plugins: {
        annotation: { annotations: bounds(view, 'x', colours) },
        tooltip: {
          ...tooltipStyle(colours),
          filter: ({ datasetIndex, dataIndex }) => bins[CLIP_STATES[datasetIndex]][dataIndex] > 0,
          callbacks: {
            title: (items) => items.slice(0, 1).map(({ dataIndex }) => span(dataIndex)),
            label({ datasetIndex, dataIndex }) {
              const state = CLIP_STATES[datasetIndex];
              return `${formatCount(bins[state][dataIndex], 'token')} ${describeState(state)}`;
            },
          },
        },
      },
    },
  };
}

function scatterConfig(view: ClippingView, colours: Theme): ChartConfiguration<'scatter'> {
  const byState = CLIP_STATES.map((state) => view.points.filter(({ clip }) => clip === state));
  const pointOf = (item: { datasetIndex: number; dataIndex: number }): RatioPoint =>
    byState[item.datasetIndex][item.dataIndex];
  const dataset = (state: ClipState, i: number): ChartDataset<'scatter'> => ({
    data: byState[i].map(({ probability, ratio }) => ({ x: probability, y: ratio })),
    backgroundColor: state === 'none' ? faded(colours.text, 0.3) : colours.clip[state],
    borderWidth: 0,
    pointStyle: { none: 'circle', high: 'triangle', low: 'triangle', dual: 'rectRot' }[state],
    pointRotation: state === 'low' ? 180 : 0,
    pointRadius: state === 'none' ? 1.5 : 4.5,
    pointHoverRadius: state === 'none' ? 3 : 6,
    pointHitRadius: 3,
    order: -i,
    clip: false,
  });
  return {
    type: 'scatter',
    data: { datasets: CLIP_STATES.map(dataset) },
    options: {
      interaction: { mode: 'nearest', intersect: true },
      layout: { padding: { right: 6 } },
      scales: {
        x: axis(colours, {
          format: plain,
          title: 'old probability',
          grid: false,
          ticks: 6,
          min: 0,
          max: 1,
        }),
        y: axis(colours, { format: plain, title: 'ratio', ticks: 9, width: 52 }),
      },
      onClick(_, elements) {
        const hit = elements.at(0);
        if (!hit) return;
        const { rollout, token } = pointOf({
          datasetIndex: hit.datasetIndex,
          dataIndex: hit.index,
        });
        // Chart.js is still handling the click, and leaving the tab destroys the chart.
        setTimeout(() => {
          openRollouts(view.step, TRAIN, { rollout, token });
        });
      },
      plugins: {
        annotation: { annotations: bounds(view, 'y', colours) },
        tooltip: {
          ...tooltipStyle(colours),
          filter: (_, i) => i < 3,
          callbacks: {
            label(item) {
              const { text, probability, ratio, clip } = pointOf(item);
              return `${loneText(text, false)}   probability ${formatNumber(probability)}, ratio ${plain(ratio)}, ${describeState(clip)}`;
            },
          },
        },
      },
    },
  };
}

interface ChartProps {
  readonly view: ClippingView;
}

export function RatioHistogram({ view }: ChartProps): VNode {
  const colours = theme.value;
  const config = useMemo(() => histogramConfig(view, colours), [view, colours]);
  return <ChartCanvas config={config} label={`Histogram of ratios at step ${view.step}`} />;
}

export function RatioScatter({ view }: ChartProps): VNode {
  const colours = theme.value;
  const config = useMemo(() => scatterConfig(view, colours), [view, colours]);
  return (
    <ChartCanvas config={config} label={`Ratio against old probability at step ${view.step}`} />
  );
}
