// A filter over every step of a run, a slice of time at a call, so that results stream and can be abandoned.
import { describeError, InputError } from '../../platform/errors';
import { mean } from '../../rl/statistics';
import type { Run } from '../../run/run';
import type { Rollout, Step } from '../../run/step';
import { clipCounts } from '../tokens/clip-counts';
import { parseQuery, QueryError, requiredPhrase, type Filter } from './query';
import { filterRollouts } from './selection';

const SLICE_MS = 150;
const HITS_A_STEP = 2;
const EXCERPT = 160;

export interface SearchRequest {
  readonly query: string;
  readonly split: string;
  /** The first step to look at. */
  readonly from: number;
}

export interface Hit extends Pick<Rollout, 'index' | 'reward' | 'correct'> {
  readonly excerpt: string;
}

export interface StepMatches {
  readonly step: number;
  readonly total: number;
  readonly matches: number;
  /** The mean over the matches. */
  readonly reward: number | undefined;
  readonly sources: readonly (readonly [name: string, matches: number, total: number])[];
  /** The first few. */
  readonly hits: readonly Hit[];
}

export interface SearchSlice {
  readonly steps: readonly StepMatches[];
  /** The step to continue from. Undefined at the end. */
  readonly next: number | undefined;
  readonly stepsLeft: number;
  readonly notices: readonly string[];
}

/** Around the first word of the query that the text holds. */
function excerptOf(text: string, query: string): string {
  const words = Array.from(
    query.toLowerCase().matchAll(/"([^"]+)"|\S+/g),
    (match) => match.at(1) ?? match[0],
  );
  const at = words.map((word) => text.toLowerCase().indexOf(word)).find((index) => index >= 0) ?? 0;
  const start = Math.max(Math.min(at - EXCERPT / 4, text.length - EXCERPT), 0);
  return `${start > 0 ? '…' : ''}${text.slice(start, start + EXCERPT)}${start + EXCERPT < text.length ? '…' : ''}`;
}

/** A replayed rollout counts at the step that sampled it, unless the query asks for such copies. */
function matchesIn(step: Step, filter: Filter, query: string): StepMatches {
  const counts = ({ replayed_from }: Rollout): boolean =>
    replayed_from === undefined || query.includes('replayed_from');
  const all = step.rollouts.filter(counts);
  const found = new Set(filterRollouts(step, filter, clipCounts(step, 'all')).filter(counts));
  const sources = new Map<string, [string, number, number]>();
  for (const rollout of all) {
    const { data_source: name } = step.text(rollout.index);
    if (name === undefined) break;
    const [, matches, total] = sources.get(name) ?? [name, 0, 0];
    sources.set(name, [name, matches + Number(found.has(rollout)), total + 1]);
  }
  const rewards = [...found].flatMap(({ reward }) => reward ?? []);
  return {
    step: step.step,
    total: all.length,
    matches: found.size,
    reward: rewards.length > 0 ? mean(rewards) : undefined,
    sources: [...sources.values()],
    hits: [...found].slice(0, HITS_A_STEP).map(({ index, reward, correct }) => ({
      index,
      reward,
      correct,
      excerpt: excerptOf(step.text(index).response ?? '', query),
    })),
  };
}

export async function searchSlice(
  run: Run,
  { query, split, from }: SearchRequest,
): Promise<SearchSlice> {
  const filter = parseQuery(query);
  const phrase = requiredPhrase(query);
  const waiting = (run.rolloutSteps().get(split) ?? []).filter((step) => step >= from);
  const steps: StepMatches[] = [];
  const notices: string[] = [];
  const deadline = performance.now() + SLICE_MS;
  let done = 0;
  for (; done < waiting.length && (done === 0 || performance.now() < deadline); done++) {
    try {
      const step = await run.readStep(
        waiting[done],
        split,
        phrase === undefined ? undefined : { phrase },
      );
      if (step) steps.push(matchesIn(step, filter, query));
    } catch (error) {
      if (!(error instanceof InputError) || error instanceof QueryError) throw error;
      notices.push(`${describeError(error)}. Step ${waiting[done]} was skipped.`);
    }
  }
  return {
    steps: steps.filter(({ total }) => total > 0),
    next: waiting.at(done),
    stepsLeft: waiting.length - done,
    notices,
  };
}
