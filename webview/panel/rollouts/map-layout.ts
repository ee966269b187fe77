// Where the batch map's cells go. Short responses would leave a tall, thin picture, so its rows are
// wrapped into strips that stand side by side, each holding whole groups.

import type { BatchMap } from '../../../src/protocol';

/** Between strips, where the overlong flags go. */
export const GUTTER = 10;
const MIN_CELL_WIDTH = 4;
const MAX_CELL_WIDTH = 22;
const MAX_ROW_HEIGHT = 12;

export interface MapLayout {
  readonly cellWidth: number;
  readonly rowHeight: number;
  /** Each strip's left edge and height. */
  readonly strips: readonly { readonly x: number; readonly height: number }[];
  /** Each row's top left corner. */
  readonly rows: readonly { readonly x: number; readonly y: number }[];
  readonly height: number;
}

function groupSizes({ rows }: BatchMap): number[] {
  const sizes: number[] = [];
  rows.forEach(({ group }, i) => {
    if (i > 0 && rows[i - 1].group === group) sizes[sizes.length - 1]++;
    else sizes.push(1);
  });
  return sizes;
}

function arrange(
  sizes: readonly number[],
  count: number,
  cellWidth: number,
  columns: number,
  rowHeight: number,
): MapLayout {
  const gap = rowHeight > 2 ? 3 : 1;
  const perStrip = Math.ceil(sizes.length / count);
  const strips: { x: number; height: number }[] = [];
  const rows: { x: number; y: number }[] = [];
  for (let first = 0; first < sizes.length; first += perStrip) {
    const x = Math.round(strips.length * (columns * cellWidth + GUTTER));
    let y = 0;
    for (const size of sizes.slice(first, first + perStrip)) {
      for (let i = 0; i < size; i++, y += rowHeight) rows.push({ x, y });
      y += gap;
    }
    strips.push({ x, height: y - gap });
  }
  return {
    cellWidth,
    rowHeight,
    strips,
    rows,
    height: Math.max(0, ...strips.map((strip) => strip.height)),
  };
}

/** The layout with the roomiest cells that fits. With too many rows for any, it is taller than `height`. */
export function layOutMap(map: BatchMap, width: number, height: number): MapLayout {
  const sizes = groupSizes(map);
  const fitting = Math.floor(width / (map.columns * MIN_CELL_WIDTH + GUTTER));
  const layouts = Array.from({ length: Math.max(fitting, 1) }, (_, i) => {
    const room = Math.min((width / (i + 1) - GUTTER) / map.columns, MAX_CELL_WIDTH);
    const cellWidth = room >= MIN_CELL_WIDTH ? Math.floor(room) : room;
    let layout = arrange(sizes, i + 1, cellWidth, map.columns, MAX_ROW_HEIGHT);
    while (layout.height > height && layout.rowHeight > 1) {
      layout = arrange(sizes, i + 1, cellWidth, map.columns, layout.rowHeight - 1);
    }
    return layout;
  });
  const overflow = (layout: MapLayout): number => Math.max(layout.height - height, 0);
  const roominess = ({ cellWidth, rowHeight }: MapLayout): number =>
    Math.min(cellWidth, rowHeight) * 100 + cellWidth;
  return layouts.sort((a, b) => overflow(a) - overflow(b) || roominess(b) - roominess(a))[0];
}

/** The cell at a point, if there is one. */
export function cellAt(
  map: BatchMap,
  layout: MapLayout,
  x: number,
  y: number,
): { row: number; column: number } | undefined {
  const width = map.columns * layout.cellWidth + GUTTER;
  const row = layout.rows.findIndex(
    (r) => x >= r.x && x < r.x + width && y >= r.y && y < r.y + layout.rowHeight,
  );
  if (row < 0) return undefined;
  const last = Math.max(Math.ceil((map.rows[row].length ?? 0) / map.tokensPerColumn) - 1, 0);
  return { row, column: Math.min(Math.floor((x - layout.rows[row].x) / layout.cellWidth), last) };
}
