// What a logged name means. Views and rules work on concepts, never on one framework's names.

import { CONCEPTS, DERIVED, FALSE_FRIENDS, type Concept } from '../run/concepts';
import type { Series } from '../run/metrics';
import type { Run } from '../run/run';
import { bareName, type Framework } from '.';

export type ConceptId = keyof typeof CONCEPTS;

export const CONCEPT_IDS = Object.keys(CONCEPTS) as ConceptId[];

const WILDCARDS: Readonly<Partial<Record<string, string>>> = {
  '*': '(.+)',
  '+': '([^/]+)',
  '#': String.raw`\d+`,
};

function toRegExp(pattern: string): RegExp {
  return new RegExp(
    `^${pattern.replace(/[^\w/@-]/g, (character) => WILDCARDS[character] ?? `\\${character}`)}$`,
    'i',
  );
}

interface Rule {
  readonly concept: ConceptId;
  readonly pattern: RegExp;
}

const rules = new Map<Framework, Rule[]>();

/** By concept, and within one by preference. */
function rulesOf(framework: Framework): Rule[] {
  const known =
    rules.get(framework) ??
    CONCEPT_IDS.flatMap((concept) => {
      const { names }: Concept = CONCEPTS[concept];
      const borrowed =
        framework === 'rollscope'
          ? names.verl
          : names.other?.filter((name) => name.startsWith(DERIVED));
      return [...(names[framework] ?? []), ...(borrowed ?? [])].map((name) => ({
        concept,
        pattern: toRegExp(name),
      }));
    });
  rules.set(framework, known);
  return known;
}

export interface Meaning {
  readonly concept: ConceptId;
  /** The dataset or the reward function, where a concept has a series for each. */
  readonly of: string | undefined;
  /** Lower is preferred. */
  readonly rank: number;
}

export function meaningOf(name: string, framework: Framework): Meaning | undefined {
  const bare = bareName(name);
  const rank = rulesOf(framework).findIndex(({ pattern }) => pattern.test(bare));
  if (rank < 0) return undefined;
  const { concept, pattern } = rulesOf(framework)[rank];
  return { concept, of: pattern.exec(bare)?.at(1), rank };
}

export const conceptOf = (name: string, framework: Framework): ConceptId | undefined =>
  meaningOf(name, framework)?.concept;

/** Why a series is easily misread, if it is. */
export function cautionFor(name: string, framework: Framework): string | undefined {
  const concept = conceptOf(name, framework);
  if (concept) return (CONCEPTS[concept] as Concept).cautions?.[framework];
  return Object.entries(FALSE_FRIENDS[framework] ?? {}).find(([pattern]) =>
    toRegExp(pattern).test(bareName(name)),
  )?.[1];
}

type Curves = Pick<Run, 'metrics' | 'revision'> & {
  readonly info: { readonly framework: Framework };
};

const cache = new WeakMap<Curves, { revision: number; meanings: ReadonlyMap<string, Meaning> }>();

/**
 * The series that stand for concepts, by name, in the order in which they matter. Of two that measure
 * one thing, such as `loss` and `train/loss`, it is the one that reaches further.
 */
export function meaningsIn(run: Curves): ReadonlyMap<string, Meaning> {
  const cached = cache.get(run);
  if (cached?.revision === run.revision) return cached.meanings;
  const candidates = [...run.metrics.series].flatMap(([name, { step }]) => {
    const meaning = meaningOf(name, run.info.framework);
    return meaning ? [{ name, meaning, last: step[step.length - 1], points: step.length }] : [];
  });
  const order = ({ meaning }: (typeof candidates)[number]): number =>
    CONCEPT_IDS.indexOf(meaning.concept);
  candidates.sort(
    (a, b) =>
      order(a) - order(b) ||
      b.last - a.last ||
      a.meaning.rank - b.meaning.rank ||
      b.points - a.points,
  );

  const taken = new Set<string>();
  const meanings = new Map<string, Meaning>();
  for (const { name, meaning } of candidates) {
    // A chart export has a column for each run.
    const key = [meaning.concept, meaning.of, /^.* - /.exec(name)].join();
    if (!taken.has(key)) meanings.set(name, meaning);
    taken.add(key);
  }
  cache.set(run, { revision: run.revision, meanings });
  return meanings;
}

export function seriesFor(run: Curves, concept: ConceptId): Series | undefined {
  const [name] = [...meaningsIn(run)].find(([, meaning]) => meaning.concept === concept) ?? [];
  return name === undefined ? undefined : run.metrics.series.get(name);
}
