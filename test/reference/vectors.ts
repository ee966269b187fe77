import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ragged } from '../../src/rl/ragged';

export const vectorFolder = resolve(
  process.env.ROLLSCOPE_REFERENCE_DIR || join(__dirname, '../fixtures/reference'),
);

const NON_FINITE = new Set(['NaN', 'Infinity', '-Infinity']);

function load(file) {
  const text = readFileSync(join(vectorFolder, file), 'utf8');
  return JSON.parse(text, (_, value) => (NON_FINITE.has(value) ? Number(value) : value)).cases;
}

/** Compares every leaf of `want`. A flat array may stand for a matrix of numbers. */
export function expectClose(got, want, where = 'result') {
  if (typeof want === 'number') {
    const tolerance = Number.isFinite(want) ? 1e-9 + 1e-6 * Math.abs(want) : 0;
    const close = got === want || Math.abs(got - want) <= tolerance;
    expect(typeof got === 'number' && close, `${where}: got ${got}, want ${want}`).toBe(true);
  } else if (Array.isArray(want)) {
    const flat = ArrayBuffer.isView(got) ? want.flat(Infinity) : want;
    expect(got?.length, `${where}.length`).toBe(flat.length);
    flat.forEach((item, i) => expectClose(got[i], item, `${where}[${i}]`));
  } else if (want !== null && typeof want === 'object') {
    for (const key of Object.keys(want)) expectClose(got?.[key], want[key], `${where}.${key}`);
  } else {
    expect(got, where).toBe(want);
  }
}

export const NEWEST = (vector) => vector.expected_newest;

export const filesRun = [];

/**
 * Runs every case of a file against `expected`, except that a case named in `departures` is held
 * to what its function gives. `newest` is the same computation under verl's 2026 denominators.
 */
export function vectorFile(file, { run, departures = {}, newest }) {
  filesRun.push(file);
  const check = (compute, want) => {
    if ('error' in want) expect(compute).toThrow(/must|needs?|Unknown|scorer/);
    else expectClose(compute(), want);
  };
  describe(file, () => {
    const vectors = load(file);
    it('has cases', () => expect(vectors.length).toBeGreaterThan(0));
    for (const vector of vectors) {
      const departure = departures[vector.name];
      const want = departure ? departure(vector) : vector.expected;
      it(vector.name + (departure ? ' (departs)' : ''), () => check(() => run(vector.input), want));

      // Where newest verl gives NaN, or takes a mode that we lack, ours stays as it was.
      const changed = vector.expected_newest;
      const usable = changed && !('error' in want) && !Object.values(changed).some(Number.isNaN);
      if (newest) {
        const unchanged = departure ? departure(vector, true) : want;
        it(`${vector.name} (verl-2026)`, () =>
          check(() => newest(vector.input), usable ? changed : unchanged));
      }
    }
  });
}

/** For the functions that aggregate: `run` takes the input and aggregation options. */
export function bothDenominators(run) {
  return {
    run: (input) => run(input, {}),
    newest: (input) => run(input, { denominators: 'verl-2026' }),
  };
}

export const flat = (matrix) => (matrix ? ragged(matrix).values : undefined);

export function layoutOf(mask) {
  return { offsets: ragged(mask).offsets, mask: flat(mask) };
}

export const zerosLike = (matrix) => matrix.map((row) => row.map(() => 0));
