// What went wrong in a run, from its curves.
import { trainerOf } from '../../frameworks';
import { remembered } from '../../platform/cache';
import type { Run } from '../../run/run';
import { SEVERITIES, type Finding, type RuleSettings } from './finding';
import { remedyFor } from './remedies';
import { RULES } from './rules';
import { Trends } from './trends';

function examine(run: Run, settings: RuleSettings): Finding[] {
  const trends = new Trends(run);
  const found: Finding[] = [];
  const ranks = new Map<string, number>();
  for (const { id, title, threshold = NaN, causes = [], check } of RULES) {
    const setting = settings[id];
    const seen =
      setting === false
        ? undefined
        : check({
            trends,
            info: run.info,
            trainer: trainerOf(run),
            threshold: typeof setting === 'number' ? setting : threshold,
          });
    if (!seen) continue;
    const {
      severity,
      steps: [first_step, last_step],
      message,
      evidence,
      remedy,
    } = seen;
    const cause = found.find(
      (other) =>
        causes.includes(other.id) && other.severity !== 'note' && other.first_step <= last_step,
    );
    const rank = SEVERITIES.indexOf(severity);
    ranks.set(id, rank);
    // A cause is listed before its effect, even when the effect is more severe.
    if (cause) ranks.set(cause.id, Math.max(ranks.get(cause.id) ?? 0, rank));
    found.push({
      id,
      title: seen.title ?? title,
      severity,
      first_step,
      last_step,
      message,
      follows: cause?.title,
      evidence: { step: last_step, ...evidence },
      remedy: remedy && remedyFor(remedy, trainerOf(run)),
    });
  }
  return found.sort((a, b) => (ranks.get(b.id) ?? 0) - (ranks.get(a.id) ?? 0));
}

/** The run's findings, most severe first. */
export const findingsOf = remembered(
  (run: Run, settings: RuleSettings = {}): readonly Finding[] => examine(run, settings),
  (run, settings = {}) => JSON.stringify([run.revision, settings]),
);
