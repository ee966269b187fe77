// Sequences as a tree of tokens. What several begin with, such as a group's prompt, is computed once.

export interface Packed {
  /** [tokens] With no padding. */
  readonly ids: Int32Array;
  readonly positions: Int32Array;
  /** For each sequence, the indexes of its tokens. */
  readonly paths: readonly Int32Array[];
  /** The paths that attention goes over: those with a token that no path before them has. */
  readonly rows: readonly Int32Array[];
  /** [tokens] The first of `rows` that holds each. */
  readonly rowOf: Int32Array;
}

export function pack(sequences: readonly (readonly number[])[], vocabulary: number): Packed {
  const ids: number[] = [];
  const positions: number[] = [];
  const rowOf: number[] = [];
  const rows: Int32Array[] = [];
  const children = new Map<number, number>();
  const paths = sequences.map((sequence) => {
    const path = new Int32Array(sequence.length);
    const before = ids.length;
    sequence.forEach((id, position) => {
      const edge = (position === 0 ? 0 : path[position - 1] + 1) * vocabulary + id;
      let token = children.get(edge);
      if (token === undefined) {
        children.set(edge, (token = ids.push(id) - 1));
        positions.push(position);
        rowOf.push(rows.length);
      }
      path[position] = token;
    });
    if (ids.length > before) rows.push(path);
    return path;
  });
  return {
    ids: Int32Array.from(ids),
    positions: Int32Array.from(positions),
    paths,
    rows,
    rowOf: Int32Array.from(rowOf),
  };
}

/** The different values in order of first appearance, and where each of `values` stands among them. */
export function distinct(values: Iterable<number>): { values: Int32Array; places: Int32Array } {
  const seen = new Map<number, number>();
  const places = Int32Array.from(
    values,
    (value) => seen.get(value) ?? seen.set(value, seen.size).size - 1,
  );
  return { values: Int32Array.from(seen.keys()), places };
}
