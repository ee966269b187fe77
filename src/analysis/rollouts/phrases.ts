// The phrases that more responses hold in one range of steps than in another.
import { TRAIN_SPLIT, type Run } from '../../run/run';
import type { Step } from '../../run/step';
import { forEachYielding } from '../long-work';
import { advantagesOf } from './advantages';

export type StepRange = readonly [first: number, last: number];

export interface GrownPhrase {
  readonly phrase: string;
  /** The share of responses that contain the phrase. */
  readonly before: number;
  readonly after: number;
  /** The mean advantage of responses that contain the phrase, in the two ranges and between them. Undefined without rewards. */
  readonly advantage: number | undefined;
}

export interface Growth {
  /** The responses that were read of each range. */
  readonly responses: readonly [before: number, after: number];
  readonly phrases: readonly GrownPhrase[];
}

const LONGEST = 5;
const MOST_PHRASES = 15;
const STEPS_READ = 6;
/** The budget for each step range. Above it, responses are sampled evenly. */
const CHARACTERS_READ = 1_000_000;
/** The significance threshold, in standard errors. It is high because many thousands of phrases are tested. */
const SURE = 4;
/** Each character of a script without spaces is a word. */
const WORD = /\s*(?:[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{N}_]+|\S)/gu;

const wordsIn = (text: string): string[] => text.toLowerCase().match(WORD) ?? [];

/** The phrase is an exact substring of the response, so a search for it finds the same responses. */
function phraseAt(words: readonly string[], start: number, length: number): string | undefined {
  const phrase = words
    .slice(start, start + length)
    .join('')
    .trimStart();
  return start + length > words.length || /[\n"]/.test(phrase) ? undefined : phrase;
}

function phrasesIn(text: string): string[] {
  const words = wordsIn(text);
  return words.flatMap((_, start) =>
    words.flatMap((__, last) => phraseAt(words, start, last + 1) ?? []),
  );
}

interface Sampled {
  readonly text: string;
  readonly advantage: number | undefined;
}

function sampleOf(step: Step, characters: number): Sampled[] {
  const advantages = advantagesOf(step);
  const own = step.rollouts.filter(({ replayed_from }) => replayed_from === undefined);
  const typical =
    own
      .slice(0, 8)
      .reduce((total, { index }) => total + (step.text(index).response?.length ?? 0), 0) / 8;
  const stride = Math.max(Math.ceil((own.length * typical) / characters), 1);
  return own
    .filter((_, i) => i % stride === 0)
    .map(({ index }) => ({ text: step.text(index).response ?? '', advantage: advantages[index] }));
}

/** If a range has no rollouts, the nearest step is used. */
async function responsesIn(run: Run, [first, last]: StepRange): Promise<Sampled[]> {
  const split = run.rolloutSteps().has(TRAIN_SPLIT)
    ? TRAIN_SPLIT
    : ([...run.rolloutSteps().keys()].at(0) ?? TRAIN_SPLIT);
  const all = run.rolloutSteps().get(split) ?? [];
  const within = all.filter((step) => step >= first && step <= last);
  const stride = Math.ceil(within.length / STEPS_READ);
  const chosen =
    within.length > 0
      ? within.filter((_, i) => i % stride === 0)
      : all.toSorted((a, b) => Math.abs(a - first) - Math.abs(b - first)).slice(0, 1);
  const responses: Sampled[][] = [];
  for (const number of chosen) {
    const step = await run.readStep(number, split, {});
    if (step) responses.push(sampleOf(step, CHARACTERS_READ / chosen.length));
  }
  return responses.flat();
}

/** Counts the responses that contain each `wanted` phrase. Only wanted phrases are extended, which saves most of the memory. */
async function counted(
  responses: readonly Sampled[],
  wanted: (phrase: string, count: number) => boolean,
): Promise<Map<string, number>> {
  const kept = new Map<string, number>();
  const texts = responses
    .map(({ text }) => wordsIn(text))
    .map((words) => ({ words, starts: [...words.keys()] }));
  for (let length = 1; length <= LONGEST; length++) {
    const counts = new Map<string, number>();
    await forEachYielding(texts, (text) => {
      const { words } = text;
      text.starts = text.starts.filter(
        (start) => length === 1 || kept.has(phraseAt(words, start, length - 1) ?? ''),
      );
      for (const phrase of new Set(text.starts.map((start) => phraseAt(words, start, length))))
        if (phrase !== undefined) counts.set(phrase, (counts.get(phrase) ?? 0) + 1);
    });
    for (const [phrase, count] of counts) if (wanted(phrase, count)) kept.set(phrase, count);
  }
  return kept;
}

export async function grownPhrases(run: Run, from: StepRange, to: StepRange): Promise<Growth> {
  const early = await responsesIn(run, from);
  const late = await responsesIn(run, to);
  const now = await counted(late, (_, count) => count > 1);
  const then = await counted(early, (phrase) => now.has(phrase));
  const grown = [...now].flatMap(([phrase, count]) => {
    const before = (then.get(phrase) ?? 0) / early.length;
    const after = count / late.length;
    const pooled = (before * early.length + count) / (early.length + late.length);
    const error = Math.sqrt(pooled * (1 - pooled) * (1 / early.length + 1 / late.length));
    return after - before > SURE * error && /[\p{L}\p{N}]|.{2}/u.test(phrase)
      ? { phrase, before, after }
      : [];
  });
  // Rounded to two digits, so that a phrase ties with its sub-phrases, and the longest comes first.
  const rise = ({ before, after }: { before: number; after: number }): number =>
    Math.round(50 * (after - before));
  grown.sort((a, b) => rise(b) - rise(a) || b.phrase.length - a.phrase.length);

  const kept: typeof grown = [];
  for (const candidate of grown) {
    if (kept.length === MOST_PHRASES) break;
    const overlaps = ({ phrase }: { phrase: string }): boolean => {
      const shared = phrasesIn(candidate.phrase).filter((part) => phrase.includes(part));
      return shared.some(
        (part) => part.length > Math.min(phrase.length, candidate.phrase.length) / 2,
      );
    };
    if (!kept.some((other) => overlaps(other) && Math.abs(other.after - candidate.after) < 0.1))
      kept.push(candidate);
  }

  // Once every response contains a phrase, the phrase has no advantage, so also read the steps where it was learned.
  const between = to[0] - from[1] > 1 ? await responsesIn(run, [from[1] + 1, to[0] - 1]) : [];
  const all = [...early, ...between, ...late].map(({ text, advantage }) => ({
    text: text.toLowerCase(),
    advantage,
  }));
  const phrases = kept.map((found) => {
    const advantages = all.flatMap(({ text, advantage }) =>
      advantage !== undefined && text.includes(found.phrase) ? advantage : [],
    );
    return {
      ...found,
      advantage:
        advantages.length > 0 ? advantages.reduce((a, b) => a + b) / advantages.length : undefined,
    };
  });
  return { responses: [early.length, late.length], phrases };
}
