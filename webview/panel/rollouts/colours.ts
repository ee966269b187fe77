import { color } from 'chart.js/helpers';
import {
  interpolateBrBG,
  interpolateGreens,
  interpolateOranges,
  interpolatePiYG,
  interpolatePRGn,
  interpolatePuOr,
  interpolatePurples,
  interpolateRdBu,
  interpolateRdYlBu,
} from 'd3-scale-chromatic';
import type { SignalInfo } from '../../../src/protocol';

type Scheme = (t: number) => string;

/** ColorBrewer's colour-blind-safe schemes, one for each signal. */
const SCHEMES = new Map<string, Scheme>([
  ['advantage', interpolateRdBu],
  ['reward', interpolateBrBG],
  ['implicit-reward', interpolateBrBG],
  ['prefix-score', interpolateBrBG],
  ['return', interpolatePRGn],
  ['gradient', (t) => interpolatePuOr(1 - t)],
  ['ratio', interpolatePiYG],
  ['value', interpolatePRGn],
  ['mismatch', interpolateRdYlBu],
  ['probability', interpolateOranges],
  ['entropy', interpolatePurples],
  ['kl', interpolateGreens],
]);

export interface ColourScale {
  readonly signal: SignalInfo;
  /** The values at its ends. Values beyond them get the end's colour. */
  readonly low: number;
  readonly high: number;
  readonly colour: (value: number) => string;
}

const MAX_OPACITY = 0.85;
/** Below 1, so that the sign of a small value still shows. */
const GAMMA = 0.7;

/**
 * The schemes run through white, which would glare in a dark theme. So each gives its hue, at a
 * depth that the theme's text can be read on, and the size of a value sets the opacity.
 */
export function colourScale(signal: SignalInfo, reach: number, dark: boolean): ColourScale {
  const scheme = SCHEMES.get(signal.id) ?? interpolateRdBu;
  const inset = dark ? 0.13 : 0.24;
  const below = color(scheme(inset)).rgb;
  const above = color(scheme(signal.diverging ? 1 - inset : dark ? 0.76 : 0.56)).rgb;
  const ends = [signal.diverging ? signal.neutral - reach : signal.neutral, signal.neutral + reach];
  return {
    signal,
    low: Math.min(...ends),
    high: Math.max(...ends),
    colour(value) {
      const share = (value - signal.neutral) / reach;
      if (Number.isNaN(share) || (share < 0 && !signal.diverging)) return 'transparent';
      const { r, g, b } = share < 0 ? below : above;
      const opacity = MAX_OPACITY * Math.min(Math.abs(share), 1) ** GAMMA;
      return `rgba(${r}, ${g}, ${b}, ${opacity.toFixed(3)})`;
    },
  };
}
