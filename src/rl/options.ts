const RANGES = {
  'above 0': (value) => value > 0,
  'at least 0': (value) => value >= 0,
  'at least 1': (value) => value >= 1,
  'a whole number above 0': (value) => Number.isInteger(value) && value > 0,
} satisfies Record<string, (value: number) => boolean>;

/** Throws unless each value is in the range. The library's callers may have no types. */
export function requireEach(range: keyof typeof RANGES, values: Record<string, number>): void {
  for (const [name, value] of Object.entries(values)) {
    if (typeof value !== 'number' || !RANGES[range](value))
      throw new RangeError(`${name} must be ${range}, not ${value}.`);
  }
}
