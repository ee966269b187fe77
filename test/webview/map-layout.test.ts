import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cellAt, layOutMap } from '../../webview/panel/rollouts/map-layout';

test('every row of the batch map lies inside it, and a click on one finds that row', () => {
  const groups = fc.array(
    fc.record({ size: fc.integer({ min: 1, max: 16 }), unused: fc.boolean() }),
    { maxLength: 60 },
  );
  const sizes = fc.record({
    columns: fc.integer({ min: 1, max: 256 }),
    width: fc.integer({ min: 200, max: 1400 }),
  });
  const property = fc.property(groups, sizes, (list, { columns, width }) => {
    const rows = list.flatMap(({ size, unused }, group) =>
      Array(size).fill({ group, unused, length: columns }),
    );
    const map = { rows, columns, tokensPerColumn: 1 };
    const layout = layOutMap(map, width, 200);
    expect(layout.rows).toHaveLength(rows.length);
    layout.rows.forEach(({ x, y, height }, row) => {
      expect(x + columns * layout.cellWidth).toBeLessThanOrEqual(width);
      expect(y + height).toBeLessThanOrEqual(layout.height);
      expect(cellAt(map, layout, x + (columns - 0.5) * layout.cellWidth, y + height / 2)).toEqual({
        row,
        column: columns - 1,
      });
    });
  });
  fc.assert(property, { seed: 1 });
});
