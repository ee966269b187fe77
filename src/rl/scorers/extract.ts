/** The last `count` Unicode code points, as Python's `text[-count:]` gives them. */
export function tail(text: string, count: number): string {
  return Array.from(text.slice(-2 * count))
    .slice(-count)
    .join('');
}

/** What lies between the brace at `open` and the one that balances it. */
export function bracedContent(text: string, open: number): string | null {
  if (text[open] !== '{') return null;
  let depth = 0;
  for (let i = open; i < text.length; i++) {
    if (text[i] === '{') depth++;
    else if (text[i] === '}' && --depth === 0) return text.slice(open + 1, i);
  }
  return null;
}

export type Replacements = readonly (readonly [from: string, to: string])[];

/** Replaces every occurrence, one pair after another. */
export function replaceEach(text: string, replacements: Replacements): string {
  return replacements.reduce((result, [from, to]) => result.split(from).join(to), text);
}

export function deleteEach(text: string, parts: readonly string[]): string {
  return parts.reduce((result, part) => result.replaceAll(part, ''), text);
}
