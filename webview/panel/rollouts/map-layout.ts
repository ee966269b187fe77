// Where the batch map's cells go. Short responses would leave a tall, thin picture, so its rows are
// wrapped into strips that stand side by side, each holding whole groups.

import type { BatchMap } from '../../../src/protocol';
import { sum } from '../../../src/rl/statistics';

/** Between strips, where the overlong flags go. */
const GUTTER = 10;
const MIN_CELL_WIDTH = 4;
const MAX_CELL_WIDTH = 22;
const MAX_ROW_HEIGHT = 12;

export interface MapLayout {
  readonly cellWidth: number;
  /** Of a rollout that was trained on. */
  readonly rowHeight: number;
  /** Each strip's left edge and height. */
  readonly strips: readonly { readonly x: number; readonly height: number }[];
  /** Each row's top left corner and height. */
  readonly rows: readonly { readonly x: number; readonly y: number; readonly height: number }[];
  readonly height: number;
}

type Row = BatchMap['rows'][number];

function groupsOf({ rows }: BatchMap): Row[][] {
  const groups: Row[][] = [];
  rows.forEach((row, i) => {
    if (i > 0 && rows[i - 1].group === row.group) groups[groups.length - 1].push(row);
    else groups.push([row]);
  });
  return groups;
}

interface Sizes {
  readonly stripWidth: number;
  readonly cellWidth: number;
  readonly rowHeight: number;
  readonly unusedHeight: number;
}

/** Strips of about equal height. */
function arrange(groups: readonly Row[][], stripCount: number, sizes: Sizes): MapLayout {
  const { stripWidth, cellWidth, rowHeight, unusedHeight } = sizes;
  const heightOf = (row: Row): number => (row.unused ? unusedHeight : rowHeight);
  const gapAfter = (group: Row[]): number => (heightOf(group[0]) > 2 ? 3 : 1);
  const extent = (group: Row[]): number => sum(group.map(heightOf)) + gapAfter(group);
  const share = sum(groups.map(extent)) / stripCount;

  const strips: { x: number; height: number }[] = [];
  const rows: { x: number; y: number; height: number }[] = [];
  let placed = 0;
  let y = 0;
  for (const group of groups) {
    if (strips.length === 0 || placed + extent(group) / 2 > strips.length * share) {
      strips.push({ x: Math.round(strips.length * stripWidth), height: 0 });
      y = 0;
    }
    const strip = strips[strips.length - 1];
    for (const row of group) {
      rows.push({ x: strip.x, y, height: heightOf(row) });
      y += heightOf(row);
    }
    strip.height = y;
    y += gapAfter(group);
    placed += extent(group);
  }
  const height = Math.max(0, ...strips.map((strip) => strip.height));
  return { cellWidth, rowHeight, strips, rows, height };
}

/**
 * The layout with the roomiest cells that fits. Rollouts that were not trained on give up their room
 * first. With too many rows for any layout, it is taller than `height`.
 */
export function layOutMap(map: BatchMap, width: number, height: number): MapLayout {
  const groups = groupsOf(map);
  const fitting = Math.floor(width / (map.columns * MIN_CELL_WIDTH + GUTTER));
  const layouts = Array.from({ length: Math.max(fitting, 1) }, (_, i) => {
    const room = Math.min((width / (i + 1) - GUTTER) / map.columns, MAX_CELL_WIDTH);
    const cellWidth = room >= MIN_CELL_WIDTH ? Math.floor(room) : room;
    const stripWidth = map.columns * cellWidth + GUTTER;
    for (let rowHeight = MAX_ROW_HEIGHT; ; rowHeight--) {
      const unusedHeight = Math.ceil(rowHeight / 4);
      const layout = arrange(groups, i + 1, { stripWidth, cellWidth, rowHeight, unusedHeight });
      if (layout.height <= height || rowHeight === 1) return layout;
    }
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
    (r) => x >= r.x && x < r.x + width && y >= r.y && y < r.y + r.height,
  );
  if (row < 0) return undefined;
  const last = Math.max(Math.ceil((map.rows[row].length ?? 0) / map.tokensPerColumn) - 1, 0);
  return { row, column: Math.min(Math.floor((x - layout.rows[row].x) / layout.cellWidth), last) };
}
