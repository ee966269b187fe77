import type { RunInfo } from '../../run/run';
import type { MeasureId } from '../tokens/attribution';
import type { Remedy, RemedyId } from './remedies';
import type { Trends } from './trends';

export const SEVERITIES = ['note', 'warning', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** Where to look. */
export interface Evidence {
  /** By their logged names. */
  readonly series: readonly string[];
  readonly step: number;
  /** The rollouts of that step that show it, in the filter language. */
  readonly query?: string | undefined;
  /** What to rank that step's tokens by. */
  readonly measure?: MeasureId | undefined;
  /** Two ranges of steps, between which to look for phrases that grew. */
  readonly growth?:
    readonly [before: readonly [number, number], after: readonly [number, number]] | undefined;
}

/** What a rule reports. */
export interface Observation {
  /** In place of the rule's, where that would mislead. */
  readonly title?: string | undefined;
  readonly severity: Severity;
  readonly steps: readonly [first: number, last: number];
  readonly message: string;
  /** The step is the last one, unless it says otherwise. */
  readonly evidence: Omit<Evidence, 'step'> & { readonly step?: number };
  readonly remedy?: RemedyId | undefined;
}

export interface Finding {
  readonly id: string;
  readonly title: string;
  readonly severity: Severity;
  readonly first_step: number;
  readonly last_step: number;
  readonly message: string;
  /** The title of another finding that may explain it. */
  readonly follows: string | undefined;
  readonly evidence: Evidence;
  readonly remedy: Remedy | undefined;
}

export interface Subject {
  readonly trends: Trends;
  readonly info: RunInfo;
  /** The rule's own, or the user's. */
  readonly threshold: number;
}

export interface Rule {
  readonly id: string;
  readonly title: string;
  /** docs/diagnosing.md says what it measures. */
  readonly threshold?: number;
  /** The rules whose faults can cause this one. */
  readonly causes?: readonly string[];
  readonly check: (subject: Subject) => Observation | undefined;
}

/** By rule: false switches it off, and a number is its threshold. */
export type RuleSettings = Readonly<Partial<Record<string, number | boolean>>>;
