import type { ScaleOptions, TooltipOptions } from 'chart.js';
import { color } from 'chart.js/helpers';
import type { Theme } from '../theme';

export function faded(colour: string, opacity: number): string {
  return color(colour).alpha(opacity).rgbString() ?? colour;
}

interface AxisSettings {
  readonly format: (value: number) => string;
  readonly title?: string;
  readonly ticks?: number;
  readonly grid?: boolean;
  readonly log?: boolean;
  readonly wholeNumbers?: boolean;
  /** Fixed, so that charts in a column line up. */
  readonly width?: number;
  readonly min?: number | undefined;
  readonly max?: number | undefined;
}

/** Round numbers, spread about evenly along a logarithmic axis. */
function logTicks(min: number, max: number, most: number): number[] {
  const low = Math.log10(min);
  const high = Math.log10(max);
  const places = Array.from(
    { length: most },
    (_, i) => 10 ** (low + ((high - low) * i) / (most - 1)),
  );
  const rounded = (value: number): number => {
    if (high - low >= 2) return Number(`1e${Math.round(Math.log10(value))}`);
    return Number(
      value.toPrecision(Math.max(1, Math.min(1 + Math.ceil(-Math.log10((high - low) * 1.5)), 12))),
    );
  };
  return [...new Set(places.map(rounded))].filter((value) => value >= min && value <= max);
}

/** A quiet axis in the theme's colours. */
export function axis(theme: Theme, settings: AxisSettings): ScaleOptions<'linear'> {
  const { format, title, ticks = 5, grid = true, log, wholeNumbers, width, min, max } = settings;
  const font = { family: theme.font, size: 10 };
  return {
    type: (log ? 'logarithmic' : 'linear') as 'linear',
    min,
    max,
    afterFit(scale) {
      if (width !== undefined) scale.width = width;
    },
    afterBuildTicks(scale) {
      if (log) scale.ticks = logTicks(scale.min, scale.max, ticks).map((value) => ({ value }));
    },
    title: {
      display: title !== undefined,
      text: title,
      color: theme.muted,
      font: { ...font, size: 11 },
      padding: 2,
    },
    border: { display: !grid, color: faded(theme.text, 0.25) },
    grid: { display: grid, color: faded(theme.text, 0.1), drawTicks: false },
    ticks: {
      color: theme.muted,
      font,
      padding: 4,
      maxRotation: 0,
      maxTicksLimit: ticks,
      includeBounds: false,
      precision: wholeNumbers ? 0 : undefined,
      callback: (value) => format(Number(value)),
    },
  };
}

type TooltipStyle = Pick<
  TooltipOptions,
  | 'backgroundColor'
  | 'borderColor'
  | 'borderWidth'
  | 'titleColor'
  | 'bodyColor'
  | 'cornerRadius'
  | 'displayColors'
  | 'titleFont'
  | 'bodyFont'
>;

export function tooltipStyle(theme: Theme): TooltipStyle {
  return {
    backgroundColor: theme.background,
    borderColor: faded(theme.text, 0.35),
    borderWidth: 1,
    titleColor: theme.text,
    bodyColor: theme.text,
    cornerRadius: 3,
    displayColors: false,
    titleFont: { family: theme.font },
    bodyFont: { family: theme.font },
  };
}
