import { atPath } from './errors';
import { readText } from './text';

export type JsonObject = Record<string, unknown>;

const MAX_JSON_FILE_BYTES = 64 * 2 ** 20;
const MAX_NESTING = 100;
const NON_FINITE = new Set(['NaN', 'Infinity', '-Infinity']);

/** JSON with NaN and the infinities as the strings "NaN", "Infinity" and "-Infinity". */
export function stringifyJson(value: unknown, indent?: number): string {
  return JSON.stringify(
    value,
    (_, item: unknown) =>
      typeof item === 'bigint'
        ? Number(item)
        : typeof item === 'number' && !Number.isFinite(item)
          ? String(item)
          : item,
    indent,
  );
}

/** In place. Code that walks a value would otherwise run out of stack. */
function cutDeep<T>(value: T, levels = MAX_NESTING): T | string {
  if (typeof value !== 'object' || value === null) return value;
  if (levels === 0) return `(nested past the limit of ${MAX_NESTING} levels)`;
  const items = value as Record<string | number, unknown>;
  if (Array.isArray(value)) {
    for (let i = 0; i < value.length; i++)
      if (typeof items[i] === 'object') items[i] = cutDeep(items[i], levels - 1);
  } else {
    for (const key in items)
      if (typeof items[key] === 'object') items[key] = cutDeep(items[key], levels - 1);
  }
  return value;
}

/** JSON that may hold Python's bare NaN and Infinity. They come back as strings, for `asNumber`. */
export const parseJson = (text: string): unknown => cutDeep(parseWithBareNumbers(text));

function parseWithBareNumbers(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    const stringOrBare = /"[^"\\]*(?:\\.[^"\\]*)*(?:"|$)|(NaN|-?Infinity)/g;
    return JSON.parse(text.replace(stringOrBare, (match, bare) => (bare ? `"${match}"` : match)));
  }
}

export function asNumber(value: unknown): number | undefined {
  if (typeof value === 'number') return value;
  return typeof value === 'string' && NON_FINITE.has(value) ? Number(value) : undefined;
}

export function asString(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isCount(value: unknown): value is number {
  return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0;
}

/** Every string within a value, at any depth. */
export function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

export function readJsonObject(path: string): JsonObject {
  return atPath(path, () => {
    const text = readText(path, MAX_JSON_FILE_BYTES);
    if (text.trim() === '') throw new Error('the file is empty');
    const value = parseJson(text);
    if (!isObject(value)) throw new Error('expected a JSON object');
    return value;
  });
}
