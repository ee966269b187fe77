import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { BatchMap, BatchView, TokenPlace } from '../../../src/protocol';
import { formatCount, formatNumber } from '../../../src/shared/format';
import { theme } from '../../theme';
import { useSize } from '../../use-size';
import { goToToken, selectedToken, within } from '../state';
import type { ColourScale } from './colours';
import { cellAt, layOutMap } from './map-layout';
import { hasTicks, paintMap, prepareCanvas } from './map-paint';

/** Room for the marks that overhang a cell at the edge. */
const MARGIN = 3;

interface MapProps {
  readonly view: BatchView;
  readonly map: BatchMap;
  readonly scale: ColourScale;
}

function Key({ view, map }: Omit<MapProps, 'scale'>): VNode {
  const { cap, penaltyAfter, penaltyOff } = map.limits;
  const some = map.rows.length < view.counts.shown ? ` (${map.rows.length} shown)` : '';
  const cell = map.tokensPerColumn === 1 ? 'a token' : formatCount(map.tokensPerColumn, 'token');
  return (
    <figcaption class="row wrap muted small map-key">
      <span class="grow nowrap">
        Each row is a rollout{some}, each cell is {cell}
      </span>
      {cap !== undefined && penaltyAfter !== undefined && (
        <span class="nowrap">
          <span class="swatch zone" /> overlong buffer {penaltyAfter + 1}–{cap}
          {penaltyOff && ', no penalty'}
        </span>
      )}
      {cap !== undefined && (
        <span class="nowrap">
          <span class="swatch cap" /> max length {cap}
        </span>
      )}
      {penaltyAfter !== undefined && (
        <span class="nowrap">
          <span class="swatch flag" /> overlong
        </span>
      )}
      {view.passCount > 0 && <span class="nowrap">{hasTicks(map) ? '╵' : '▲▼◆'} clipped</span>}
    </figcaption>
  );
}

/** The step's tokens as one picture. A click opens that token. */
export function BatchMapView({ view, map, scale }: MapProps): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width, height } = useSize(frame);
  const layout = useMemo(
    () => layOutMap(map, width - MARGIN, height - 2 * MARGIN),
    [map, width, height],
  );
  const selected = within(selectedToken.value, view);
  const colours = theme.value;

  useLayoutEffect(() => {
    const context = prepareCanvas(canvas.current, width, layout.height + 2 * MARGIN);
    if (!context || width === 0) return;
    context.translate(MARGIN, MARGIN);
    paintMap(context, { map, layout, scale, theme: colours, selected });
  }, [layout, scale, colours, selected]);

  const under = ({
    offsetX,
    offsetY,
  }: MouseEvent): (TokenPlace & { value: number }) | undefined => {
    const found = cellAt(map, layout, offsetX - MARGIN, offsetY - MARGIN);
    if (!found) return undefined;
    const cell = found.row * map.columns + found.column;
    const token = found.column * map.tokensPerColumn + map.picks[cell];
    return { rollout: map.rows[found.row].index, token, value: map.values[cell] };
  };
  const open = (event: MouseEvent): void => {
    const place = under(event);
    if (place) goToToken(view, { rollout: place.rollout, token: place.token });
  };
  const describe = (event: MouseEvent): void => {
    const place = under(event);
    const value =
      place && !Number.isNaN(place.value)
        ? `: ${scale.signal.label.toLowerCase()} ${formatNumber(place.value)}`
        : '';
    Object.assign(canvas.current ?? {}, { title: place ? `Token ${place.token + 1}${value}` : '' });
  };

  return (
    <figure class="batch-map">
      <div class="map-frame" ref={frame}>
        <canvas
          ref={canvas}
          role="img"
          aria-label={`Batch map of step ${view.step}, by ${scale.signal.label}`}
          onClick={open}
          onMouseMove={describe}
        />
      </div>
      <Key view={view} map={map} />
    </figure>
  );
}
