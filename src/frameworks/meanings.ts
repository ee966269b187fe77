// Which of a run's series stand for which concepts. Views and rules work on concepts, never on one framework's names.
import { trainerOf, type Identifiable } from '.';
import { remembered } from '../platform/cache';
import { CONCEPT_IDS, type ConceptId } from '../run/concepts';
import type { Series } from '../run/metrics';
import { meaningOf, type Meaning } from './names';

/**
 * The series that stand for concepts, by name, in the order in which they matter. Where two series
 * measure one thing, such as `loss` and `train/loss`, the one that reaches further is taken.
 */
export const meaningsIn = remembered(
  (run: Identifiable): ReadonlyMap<string, Meaning> => {
    const { vocabulary } = trainerOf(run);
    const candidates = [...run.metrics.series].flatMap(([name, { step }]) => {
      const meaning = meaningOf(name, vocabulary);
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
    return meanings;
  },
  (run) => run.revision,
);

export function seriesFor(run: Identifiable, concept: ConceptId): Series | undefined {
  const [name] = [...meaningsIn(run)].find(([, meaning]) => meaning.concept === concept) ?? [];
  return name === undefined ? undefined : run.metrics.series.get(name);
}
