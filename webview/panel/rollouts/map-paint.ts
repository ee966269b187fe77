import type { BatchMap, TokenPlace } from '../../../src/protocol';
import { CLIP } from '../../../src/rl/losses/policy-loss';
import { faded } from '../../charts/style';
import type { Theme } from '../../theme';
import type { ColourScale } from './colours';
import type { MapLayout } from './map-layout';

export interface MapScene {
  readonly map: BatchMap;
  readonly layout: MapLayout;
  readonly scale: ColourScale;
  readonly theme: Theme;
  readonly selected: TokenPlace | undefined;
}

const UNUSED_OPACITY = 0.5;

/** Sizes a canvas for the screen's pixels, and gives a context that draws in CSS pixels. */
export function prepareCanvas(
  canvas: HTMLCanvasElement | null,
  width: number,
  height: number,
): CanvasRenderingContext2D | undefined {
  if (!canvas) return undefined;
  Object.assign(canvas, {
    width: Math.round(width * devicePixelRatio),
    height: Math.round(height * devicePixelRatio),
  });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const context = canvas.getContext('2d');
  context?.scale(devicePixelRatio, devicePixelRatio);
  return context ?? undefined;
}

/** The same shapes as on the tokens, around a centre. */
export function clipMark(state: number, x: number, y: number, r: number): Path2D {
  if (state === CLIP.dual) return new Path2D(`M${x},${y - r}l${r},${r}l${-r},${r}l${-r},${-r}Z`);
  const tip = state === CLIP.high ? -r : r;
  return new Path2D(`M${x},${y + tip}L${x + r},${y - tip}H${x - r}Z`);
}

function paintLimits(context: CanvasRenderingContext2D, { map, layout, theme }: MapScene): void {
  const across = (tokens: number): number =>
    Math.round((tokens / map.tokensPerColumn) * layout.cellWidth);
  const { cap, penaltyAfter } = map.limits;
  if (cap === undefined) return;
  for (const { x, height } of layout.strips) {
    if (penaltyAfter !== undefined) {
      context.fillStyle = faded(theme.warning, 0.08);
      context.fillRect(x + across(penaltyAfter), 0, across(cap) - across(penaltyAfter), height);
    }
    context.fillStyle = faded(theme.text, 0.45);
    context.fillRect(x + across(cap), 0, 1, height);
  }
}

function paintRow(
  context: CanvasRenderingContext2D,
  { map, layout, scale, theme }: MapScene,
  row: number,
): void {
  const { cellWidth } = layout;
  const { x, y, height: rowHeight } = layout.rows[row];
  const { length = 0, unused, overlong } = map.rows[row];
  const width = cellWidth >= 6 ? cellWidth - 1 : cellWidth;
  const height = rowHeight >= 4 ? rowHeight - 1 : rowHeight;
  const blank = faded(theme.text, 0.16);

  context.globalAlpha = unused ? UNUSED_OPACITY : 1;
  const cells = Math.ceil(length / map.tokensPerColumn);
  context.fillStyle = blank;
  if (width === cellWidth) context.fillRect(x, y, cells * cellWidth, height);
  else
    for (let column = 0; column < cells; column++)
      context.fillRect(x + column * cellWidth, y, width, height);
  const values = map.values.subarray(row * map.columns, row * map.columns + cells);
  for (let column = 0, end = 1; column < cells; column = end++) {
    // Cells with no gap between them are drawn as one while they are alike.
    while (width === cellWidth && end < cells && values[end] === values[column]) end++;
    context.fillStyle = scale.colour(values[column]);
    context.fillRect(x + column * cellWidth, y, (end - column - 1) * cellWidth + width, height);
  }
  context.globalAlpha = 1;
  if (overlong) {
    context.fillStyle = theme.warning;
    context.fillRect(x + map.columns * cellWidth + 2, y, 4, height);
  }
}

/** Where a cell is many tokens, so many are clipped that whole marks would hide the colours. */
export const hasTicks = ({ tokensPerColumn }: BatchMap): boolean => tokensPerColumn > 1;

function paintClips(context: CanvasRenderingContext2D, { map, layout, theme }: MapScene): void {
  const { cellWidth, rowHeight } = layout;
  const radius = Math.max(Math.min(cellWidth, rowHeight) / 2 - 1.5, 2.5);
  context.fillStyle = theme.text;
  for (let cell = 0; cell < map.clip.length; cell++) {
    const state = map.clip[cell];
    if (state === CLIP.none) continue;
    const { x, y, height } = layout.rows[Math.floor(cell / map.columns)];
    const centre = x + ((cell % map.columns) + 0.5) * cellWidth - 0.5;
    if (hasTicks(map)) context.fillRect(Math.round(centre), y, 1, Math.ceil(height / 3));
    else context.fill(clipMark(state, centre, y + rowHeight / 2 - 0.5, radius));
  }
}

export function paintMap(context: CanvasRenderingContext2D, scene: MapScene): void {
  const { map, layout, theme, selected } = scene;
  const { cellWidth } = layout;
  paintLimits(context, scene);
  for (const row of map.rows.keys()) paintRow(context, scene, row);

  paintClips(context, scene);

  const row = map.rows.findIndex(({ index }) => index === selected?.rollout);
  if (selected && row >= 0) {
    const { x, y, height } = layout.rows[row];
    const column = Math.floor(selected.token / map.tokensPerColumn);
    context.strokeStyle = theme.text;
    context.lineWidth = 1.5;
    context.strokeRect(x + column * cellWidth - 2, y - 2, cellWidth + 3, height + 3);
  }
}
