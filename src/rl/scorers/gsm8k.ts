import { tail } from './extract';

const WINDOW = 300;

/**
 * Scores 1 or 0 by comparing strings, so `18.0` is not `18`. `strict` takes the last number after
 * `#### ` and drops its commas; `flexible` takes the last number anywhere, as it stands.
 */
export function scoreGsm8k(
  response: string,
  truth: string,
  method: 'strict' | 'flexible' = 'strict',
): { extracted: string | null; score: number } {
  const text = tail(response, WINDOW);
  let extracted: string | undefined;
  if (method === 'strict') {
    const marked = text.match(/(?<=#### )-?[0-9.,]+/g);
    extracted = marked?.at(-1)?.replaceAll(',', '');
  } else {
    const numbers = text.match(/-?[0-9.,]+/g);
    extracted = numbers?.findLast((number) => number !== '.') ?? numbers?.[0];
  }
  return { extracted: extracted ?? null, score: Number(extracted === truth) };
}
