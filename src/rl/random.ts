/** Uniform on [0, 1). */
export type Random = () => number;

/** A 32-bit hash of text: FNV-1a, then Murmur3's finaliser so that the low bits are usable. */
export function hashText(text: string): number {
  let h = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) h = Math.imul(h ^ text.charCodeAt(i), 0x01000193);
  h = Math.imul(h ^ (h >>> 16), 0x85ebca6b);
  h = Math.imul(h ^ (h >>> 13), 0xc2b2ae35);
  return (h ^ (h >>> 16)) >>> 0;
}

/**
 * An sfc32 stream named by its key, such as (seed, step, 'sample'). A stream depends on nothing
 * else, so a resumed run draws what an unbroken one would, on either engine.
 */
export function randomStream(...key: (string | number)[]): Random {
  let [a, b, c, counter] = [0, 1, 2, 3].map((word) => hashText(`${word}/${key.join('/')}`));
  return () => {
    const result = (a + b + counter) | 0;
    counter = (counter + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + result) | 0;
    return (result >>> 0) / 2 ** 32;
  };
}

/** From `low` to `high`, both included. */
export function randomInteger(random: Random, low: number, high: number): number {
  return low + Math.floor(random() * (high - low + 1));
}

/** A standard normal draw, by Box and Muller. */
export function randomNormal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

export function shuffled<T>(items: readonly T[], random: Random): T[] {
  const result = [...items];
  for (let i = result.length - 1; i > 0; i--) {
    const j = randomInteger(random, 0, i);
    [result[i], result[j]] = [result[j], result[i]];
  }
  return result;
}

/**
 * Draws from the smallest set of likeliest tokens whose mass reaches `topP`. Returns the token and
 * that set's mass, by which its probability was renormalised.
 */
export function drawToken(
  probs: Float32Array | Float64Array,
  topP: number,
  random: Random,
): { token: number; mass: number } {
  let nucleus: number[] | undefined;
  let mass = 1;
  if (topP < 1) {
    // Those below this come to less than 1 − topP together, and a vocabulary is slow to sort.
    const least = (1 - topP) / probs.length;
    const likely: number[] = [];
    for (let token = 0; token < probs.length; token++)
      if (probs[token] >= least) likely.push(token);
    nucleus = [];
    mass = 0;
    for (const token of likely.sort((a, b) => probs[b] - probs[a])) {
      nucleus.push(token);
      mass += probs[token];
      if (mass >= topP) break;
    }
  }
  let left = random() * mass;
  let drawn = 0;
  // Rounding can leave a little over, which goes to the last token that is possible.
  for (let i = 0; i < (nucleus ?? probs).length && left >= 0; i++) {
    const token = nucleus ? nucleus[i] : i;
    if (probs[token] > 0) drawn = token;
    left -= probs[token];
  }
  return { token: drawn, mass };
}
