import { mean } from '../rl/statistics';
import {
  CONCEPT_IDS,
  conceptOf,
  CONCEPTS,
  seriesFor,
  type Concept,
  type ConceptId,
} from '../runs/concepts';
import type { Run, RunInfo } from '../runs/run';

/** The steps whose pace sets the time left. */
const PACE_STEPS = 10;

/** A run in one line, for the tree, the status bar and the panel's header. */
export interface RunSummary extends Omit<RunInfo, 'config'> {
  readonly revision: number;
  /** It ended early, and has the settings to go on with. */
  readonly resumable: boolean;
  readonly lastStep: number | undefined;
  readonly reward: number | undefined;
  readonly stepSeconds: number | undefined;
  readonly secondsLeft: number | undefined;
}

export function summarise(run: Run): RunSummary {
  const { config, ...info } = run.info;
  const lastStep = run.metrics.times.step.at(-1);
  const recent = seriesFor(run.metrics.series, 'step-time')?.value.slice(-PACE_STEPS);
  const stepSeconds = recent && mean(recent);
  const stepsLeft =
    info.status === 'running' && info.totalSteps
      ? Math.max(info.totalSteps - (lastStep ?? 0), 0)
      : undefined;
  return {
    ...info,
    revision: run.revision,
    resumable: config !== undefined && info.status !== 'running' && info.status !== 'finished',
    lastStep,
    stepSeconds,
    reward: seriesFor(run.metrics.series, 'reward')?.value.at(-1),
    secondsLeft: stepSeconds && stepsLeft && stepSeconds * stepsLeft,
  };
}

export interface SeriesInfo extends Partial<Omit<Concept, 'names'>> {
  /** As logged. */
  readonly name: string;
  readonly concept?: ConceptId;
}

/** What a run has. */
export interface Overview {
  /** Every step that has metrics or rollouts, rising. */
  readonly steps: Float64Array;
  readonly rolloutSteps: readonly { readonly split: string; readonly steps: Float64Array }[];
  /** Those with a known meaning first, in the order in which they matter. */
  readonly series: readonly SeriesInfo[];
}

function seriesInfo(name: string): SeriesInfo {
  const concept = conceptOf(name);
  if (!concept) return { name };
  const { title, unit, about }: Concept = CONCEPTS[concept];
  return { name, concept, title, unit, about };
}

export function overviewOf(run: Run): Overview {
  const splits = [...run.rolloutSteps()];
  const rank = ({ concept }: SeriesInfo): number =>
    concept ? CONCEPT_IDS.indexOf(concept) : CONCEPT_IDS.length;
  return {
    steps: Float64Array.from(
      new Set([...run.metrics.times.step, ...splits.flatMap(([, steps]) => steps)]),
    ).sort(),
    rolloutSteps: splits.map(([split, steps]) => ({ split, steps: Float64Array.from(steps) })),
    series: [...run.metrics.series.keys()]
      .sort()
      .map(seriesInfo)
      .sort((a, b) => rank(a) - rank(b)),
  };
}
