import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { TokenView } from '../../../src/protocol';
import { clamp } from '../../../src/rl/statistics';
import { theme } from '../../theme';
import { useSize } from '../../use-size';
import type { ColourScale } from './colours';
import { clipMark, prepareCanvas } from './map-paint';

const HEIGHT = 14;

interface MinimapProps {
  readonly tokens: TokenView;
  readonly scale: ColourScale;
  readonly selected: number | undefined;
  readonly onPick: (token: number) => void;
}

/** A long response in one line. Each pixel stands for its clipped or its most coloured token. */
export function Minimap({ tokens, scale, selected, onPick }: MinimapProps): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width } = useSize(frame);
  const { text } = theme.value;
  const count = tokens.text.length;
  const values = tokens.signals[scale.signal.id];

  const tokenAt = (x: number): number => {
    const strength = (t: number): number =>
      tokens.clip[t]
        ? Infinity
        : tokens.mask?.[t] === 0
          ? -1
          : Math.abs((values?.[t] ?? 0) - scale.signal.neutral);
    let best = clamp(Math.floor((x * count) / width), 0, count - 1);
    for (let t = best + 1; t < Math.min(((x + 1) * count) / width, count); t++)
      if (strength(t) > strength(best)) best = t;
    return best;
  };

  useLayoutEffect(() => {
    const context = prepareCanvas(canvas.current, width, HEIGHT);
    if (!context) return;
    const picks = Array.from({ length: width }, (_, x) => tokenAt(x));
    picks.forEach((t, x) => {
      context.fillStyle = scale.colour(tokens.mask?.[t] === 0 ? NaN : (values?.[t] ?? NaN));
      context.fillRect(x, 0, 1, HEIGHT);
    });
    context.fillStyle = text;
    picks.forEach((t, x) => {
      if (!tokens.clip[t] || picks[x - 1] === t) return;
      context.fill(clipMark(tokens.clip[t], ((t + 0.5) * width) / count, HEIGHT / 2, 3));
    });
    if (selected !== undefined) context.fillRect((selected * width) / count - 1, 0, 2, HEIGHT);
  }, [tokens, scale, width, selected, text]);

  return (
    <div class="minimap" ref={frame}>
      <canvas
        ref={canvas}
        role="img"
        aria-label="Minimap of the response"
        onClick={({ offsetX }) => {
          onPick(tokenAt(Math.floor(offsetX)));
        }}
      />
    </div>
  );
}
