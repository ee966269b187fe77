import { bracedContent, deleteEach, replaceEach } from './extract';

function lastBoxed(text: string): string | null {
  const spaced = text.lastIndexOf('\\boxed ');
  if (spaced >= 0) return text.slice(spaced + '\\boxed '.length).split('$')[0];
  const box = text.lastIndexOf('\\boxed');
  return box < 0 ? null : bracedContent(text, box + '\\boxed'.length);
}

/** `\sqrt2` → `\sqrt{2}`. Null where a `\sqrt` has nothing after it. */
function braceRoots(text: string): string | null {
  const [head, ...roots] = text.split('\\sqrt');
  if (roots.includes('')) return null;
  return [head, ...roots.map((root) => root.replace(/^[^{]/u, '{$&}'))].join('\\sqrt');
}

/** `\frac12` → `\frac{1}{2}`. Null where a `\frac` has nothing after it. */
function braceFractions(text: string): string | null {
  const [head, ...fractions] = text.split('\\frac');
  const parts = [head];
  for (const fraction of fractions) {
    const [top, bottom, ...rest] = Array.from(fraction);
    if (fraction === '') return null;
    if (top === '{') parts.push(fraction);
    else if (fraction === top) return text;
    else parts.push(`{${top}}${bottom === '{' ? bottom : `{${bottom}}`}${rest.join('')}`);
  }
  return parts.join('\\frac');
}

/** Null where the answer cannot be normalised. */
function normalise(answer: string): string | null {
  let text = replaceEach(deleteEach(answer, ['\n', '\\!']), [
    ['\\\\', '\\'],
    ['tfrac', 'frac'],
    ['dfrac', 'frac'],
  ]);
  text = deleteEach(text, ['\\left', '\\right', '^{\\circ}', '^\\circ', '\\$']);

  const [beforeUnit, ...units] = text.split('\\text{ ');
  if (units.length > 1) return null;
  text = beforeUnit.replaceAll('\\%', '').replace(/(?<=^|[ {])\./g, '0.');

  const sides = text.split('=');
  if (sides.length === 2 && Array.from(sides[0]).length <= 2) text = sides[1];

  const rooted = braceRoots(text);
  const braced = rooted === null ? null : braceFractions(rooted.replaceAll(' ', ''));
  if (braced === '0.5') return '\\frac{1}{2}';
  return braced?.replace(/^(0|-?[1-9]\d*)\/(0|-?[1-9]\d*)$/, '\\frac{$1}{$2}') ?? null;
}

/** The MATH scorer: 1 or 0 on the last boxed answer. What cannot be normalised is compared raw. */
export function scoreMath(
  response: string,
  truth: string,
): { extracted: string | null; score: number } {
  const extracted = lastBoxed(response);
  if (extracted === null) return { extracted, score: 0 };
  const given = normalise(extracted);
  const wanted = normalise(truth);
  const equal = given === null || wanted === null ? extracted === truth : given === wanted;
  return { extracted, score: Number(equal) };
}
