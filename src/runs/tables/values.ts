import { isObject, type JsonObject } from '../io/json';
import { parseNumber } from '../io/python';

const MAX_NESTING = 8;

/** A number, also where it was logged as text. A boolean is not one. */
export function numberOf(value: unknown): number | undefined {
  if (typeof value === 'number') return value;
  if (typeof value === 'bigint') return Number(value);
  return typeof value === 'string' && value.length < 64
    ? parseNumber(value.trim().replaceAll('−', '-'))
    : undefined;
}

export function stepOf(value: unknown): number | undefined {
  const step = numberOf(value);
  return step !== undefined && Number.isSafeInteger(step) && step >= 0 ? step : undefined;
}

/** A record's numbers. A nested one is named by its path, with slashes. */
export function numbersIn(record: JsonObject, prefix = '', depth = 0): [string, number][] {
  const found: [string, number][] = [];
  for (const [key, value] of Object.entries(record)) {
    const number = numberOf(value);
    if (number !== undefined) found.push([prefix + key, number]);
    // W&B describes a table or an image with an object that has a `_type`.
    else if (isObject(value) && !('_type' in value) && depth < MAX_NESTING) {
      for (const inner of numbersIn(value, `${prefix}${key}/`, depth + 1)) found.push(inner);
    }
  }
  return found;
}
