import { countedTokens, counts, type Ragged } from './ragged';

export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  return total;
}

/** NaN for no values. */
export function mean(values: ArrayLike<number>): number {
  return sum(values) / values.length;
}

export function clamp(value: number, low: number, high: number): number {
  // Math.min and Math.max are slow on fractions, and this runs for every token.
  const raised = value < low ? low : value;
  return raised > high ? high : raised;
}

/** The mean over the tokens that count. Masked entries are skipped, even NaN; none gives 0. */
export function maskedMean(x: Ragged): number {
  let total = 0;
  for (let t = 0; t < x.values.length; t++) if (counts(x, t)) total += x.values[t];
  return total / Math.max(countedTokens(x), 1);
}

/** The unbiased variance over the tokens that count. */
export function maskedVariance(x: Ragged): number {
  const n = countedTokens(x);
  if (n < 2) throw new RangeError(`A variance needs two unmasked tokens, and there are ${n}.`);
  const centre = maskedMean(x);
  const squares = Float64Array.from(x.values, (value) => (value - centre) ** 2);
  return (maskedMean({ ...x, values: squares }) * n) / (n - 1);
}

/** (x − mean) / sqrt(variance + 1e-8) over the whole batch. Masked entries are transformed too. */
export function whiten(x: Ragged): Float64Array {
  const centre = maskedMean(x);
  const deviation = Math.sqrt(maskedVariance(x) + 1e-8);
  return Float64Array.from(x.values, (value) => (value - centre) / deviation);
}
