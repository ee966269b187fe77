import type { Trainer } from '../../frameworks/framework';
import type { RunInfo } from '../../run/run';
import type { MeasureId } from '../tokens/attribution';
import type { Remedy, RemedyId } from './remedies';
import type { Trends } from './trends';

export const SEVERITIES = ['note', 'warning', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** Where to look. */
export interface Evidence {
  /** The series' names, as logged. */
  readonly series: readonly string[];
  readonly step: number;
  /** A filter query that selects the step's rollouts that show the problem. */
  readonly query?: string | undefined;
  /** The metric to rank the step's tokens by. */
  readonly measure?: MeasureId | undefined;
  /** Two ranges of steps, between which to look for phrases that grew. */
  readonly growth?:
    readonly [before: readonly [number, number], after: readonly [number, number]] | undefined;
}

/** What a rule reports. */
export interface Observation {
  /** Replaces the rule's title when that title would mislead. */
  readonly title?: string | undefined;
  readonly severity: Severity;
  readonly steps: readonly [first: number, last: number];
  readonly message: string;
  /** `step` defaults to the finding's last step. */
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
  readonly trainer: Trainer;
  /** The rule's default threshold, or the user's override. */
  readonly threshold: number;
}

export interface Rule {
  readonly id: string;
  readonly title: string;
  /** docs/diagnosing.md says what each threshold measures. */
  readonly threshold?: number;
  /** The rules whose problems can cause this rule's problem. */
  readonly causes?: readonly string[];
  readonly check: (subject: Subject) => Observation | undefined;
}

/** Keyed by rule id: false turns the rule off, and a number sets its threshold. */
export type RuleSettings = Readonly<Partial<Record<string, number | boolean>>>;
