/** Where each rollout's tokens lie in a flat array. A padded matrix is the case with equal rows. */
export interface Layout {
  /** [rows + 1]. Row `i` holds the tokens from `offsets[i]` up to `offsets[i + 1]`. */
  readonly offsets: ArrayLike<number>;
  /** [tokens]. 1 where a token counts and 0 where it does not. Absent means that all count. */
  readonly mask?: ArrayLike<number> | undefined;
  /** [rows]. Sampling weights, which multiply each row's part of a loss. Absent means 1. */
  readonly weights?: ArrayLike<number> | undefined;
}

/** One number a token. */
export interface Ragged extends Layout {
  /** [tokens] */
  readonly values: ArrayLike<number>;
}

type Rows = readonly ArrayLike<number>[];

/** Flattens rows of any lengths, with an optional mask of the same shape. */
export function ragged(rows: Rows, mask?: Rows): Ragged {
  const offsets = offsetsOf(rows);
  if (mask && (mask.length !== rows.length || mask.some((m, i) => m.length !== rows[i].length))) {
    throw new RangeError('The mask must have the same shape as the values.');
  }
  return { offsets, values: flatten(rows), mask: mask && flatten(mask) };
}

export function offsetsOf(rows: readonly { readonly length: number }[]): number[] {
  const offsets = [0];
  for (const row of rows) offsets.push(offsets[offsets.length - 1] + row.length);
  return offsets;
}

export function flatten(rows: Rows): Float64Array {
  const offsets = offsetsOf(rows);
  const values = new Float64Array(offsets[rows.length]);
  rows.forEach((row, i) => {
    values.set(row, offsets[i]);
  });
  return values;
}

/** The reverse of `flatten`, as views. */
export function rowsOf(values: Float32Array, { offsets }: Layout): Float32Array[] {
  return Array.from({ length: offsets.length - 1 }, (_, row) =>
    values.subarray(offsets[row], offsets[row + 1]),
  );
}

export function rowCount({ offsets }: Layout): number {
  return offsets.length - 1;
}

export function tokenCount({ offsets }: Layout): number {
  return offsets[offsets.length - 1];
}

export function counts({ mask }: Layout, token: number): boolean {
  return mask?.[token] !== 0;
}

/** n_i: the tokens of one row that count. */
export function countedInRow(layout: Layout, row: number): number {
  const { offsets, mask } = layout;
  if (!mask) return offsets[row + 1] - offsets[row];
  let n = 0;
  for (let t = offsets[row]; t < offsets[row + 1]; t++) if (mask[t] !== 0) n++;
  return n;
}

/** N: the tokens of all rows that count. */
export function countedTokens(layout: Layout): number {
  let n = 0;
  for (let row = 0; row < rowCount(layout); row++) n += countedInRow(layout, row);
  return n;
}

/** Throws unless the offsets are in order and each array has one entry a token. */
export function checkShapes(
  layout: Layout,
  arrays: Record<string, ArrayLike<number> | undefined>,
): void {
  const { offsets, mask, weights } = layout;
  if (
    weights &&
    (weights.length !== rowCount(layout) ||
      !Array.from(weights).every((w) => w > 0 && w < Infinity))
  ) {
    throw new RangeError('weights needs one positive number for each row.');
  }
  if (offsets[0] !== 0) throw new RangeError('offsets must start at 0.');
  for (let i = 1; i < offsets.length; i++) {
    if (!Number.isInteger(offsets[i]) || offsets[i] < offsets[i - 1]) {
      throw new RangeError('offsets must be whole numbers that never decrease.');
    }
  }
  for (const [name, array] of Object.entries({ ...arrays, mask })) {
    if (array && array.length !== tokenCount(layout)) {
      throw new RangeError(
        `${name} has ${array.length} entries, but offsets describe ${tokenCount(layout)} tokens.`,
      );
    }
  }
}
