// What the webviews and the extension say to each other. A webview asks for what it shows; the
// extension pushes only that a run has changed, and where its cursor is.

import type { ComparedLine, ComparedSeries, ComparedSettings } from './analysis/curves/comparison';
import type { Curve, CurveOptions, Reading } from './analysis/curves/curves';
import type { Finding } from './analysis/findings/finding';
import type { Overview, RunSummary } from './analysis/overview';
import type { Rescoring } from './analysis/rescore/rescore';
import type { Growth, StepRange } from './analysis/rollouts/phrases';
import type { SearchRequest, SearchSlice } from './analysis/rollouts/search';
import type { Selection, TokenPlace } from './analysis/rollouts/selection';
import type { SettingRow } from './analysis/setting-rows';
import type { Account } from './analysis/tokens/account';
import type { Attribution, MeasureId } from './analysis/tokens/attribution';
import type { BatchRequest, BatchView } from './analysis/tokens/batch-view';
import type { ClippingView } from './analysis/tokens/clipping';
import type { PassChoice } from './analysis/tokens/passes';
import type { RolloutView } from './analysis/tokens/rollout-view';
import type { TokenDetail } from './analysis/tokens/token-detail';
import type { Changes } from './analysis/what-if/changes';
import type { WhatIf } from './analysis/what-if/what-if';

export type { Account, TokenOutcome } from './analysis/tokens/account';
export type { Attribution, Contributor, MeasureId } from './analysis/tokens/attribution';
export type { Evidence, Finding, RuleSettings, Severity } from './analysis/findings/finding';
export type { Growth, StepRange } from './analysis/rollouts/phrases';
export type { RescoredRow, Rescoring } from './analysis/rescore/rescore';
export type { SearchSlice, StepMatches } from './analysis/rollouts/search';
export type { ChangeName, Changes } from './analysis/what-if/changes';
export type { WhatIf, WhatIfMetric } from './analysis/what-if/what-if';
export type { BandSet } from './analysis/curves/bands';
export type { BatchMap } from './analysis/tokens/batch-map';
export type { BatchView, GroupView } from './analysis/tokens/batch-view';
export type { ClippedToken, ClippingView, RatioPoint } from './analysis/tokens/clipping';
export type { ComparedSeries, ComparedSetting } from './analysis/curves/comparison';
export type { Distribution, Distributions } from './analysis/rollouts/distributions';
export type { Curve, CurveOptions, Reading } from './analysis/curves/curves';
export type { Overview, RunSummary, SeriesInfo } from './analysis/overview';
export type { PassChoice } from './analysis/tokens/passes';
export type { RolloutView, TokenView } from './analysis/tokens/rollout-view';
export type { GroupOrder, TokenPlace } from './analysis/rollouts/selection';
export type { SettingRow } from './analysis/setting-rows';
export type { SignalInfo } from './analysis/tokens/signals';
export type { TokenDetail, TokenPass } from './analysis/tokens/token-detail';
export type { Unit } from './run/concepts';
export type { ConceptId } from './run/concepts';
export type { Band } from './frameworks/framework';
export type { RunStatus } from './run/run';
export type { LengthLimits, Message, UnusedReason } from './run/step';

/** A run, or why it cannot be read. */
export type RunEntry =
  | { readonly path: string; readonly summary: RunSummary; readonly error?: undefined }
  | { readonly path: string; readonly summary?: undefined; readonly error: string };

/** The step that a run's views show. `latest` follows a live run. */
export type Cursor = number | 'latest';

interface StepAddress {
  readonly step: number;
  readonly split: string;
  /** Asks about the step as it would have been with these. */
  readonly changes?: Changes | undefined;
}

type None = Record<string, never>;

/** Questions about the webview's run, or the runs that it compares, which the service answers. Null means that there is no such thing. */
export interface RunQueries {
  overview: (params: None) => Overview;
  curves: (
    params: CurveOptions & { readonly names: readonly string[] },
  ) => [name: string, curve: Curve][];
  readings: (params: {
    readonly names: readonly string[];
    readonly step: number;
  }) => [name: string, reading: Reading][];
  batch: (params: StepAddress & BatchRequest) => BatchView | null;
  clippedRollouts: (params: StepAddress & { readonly pass: PassChoice }) => number | null;
  rollout: (
    params: StepAddress & {
      readonly index: number;
      readonly pass: PassChoice;
      readonly signal: string | undefined;
    },
  ) => RolloutView | null;
  token: (params: StepAddress & TokenPlace & { readonly pass: PassChoice }) => TokenDetail | null;
  nextClipped: (
    params: StepAddress & Selection & { readonly from: TokenPlace | undefined },
  ) => TokenPlace | null;
  clipping: (params: StepAddress & { readonly pass: PassChoice }) => ClippingView | null;
  whatIf: (params: StepAddress) => WhatIf | null;
  /** The findings with what their rollouts add. */
  explained: (params: { readonly findings: readonly Finding[] }) => Finding[];
  attribution: (
    params: StepAddress & { readonly measure: MeasureId | undefined },
  ) => { account: Account | undefined; attribution: Attribution | undefined } | null;
  /** `run` is a place among the webview's runs. */
  search: (params: SearchRequest & { readonly run: number }) => SearchSlice;
  phrases: (params: { readonly from: StepRange; readonly to: StepRange }) => Growth;
  settings: (params: None) => SettingRow[];

  comparedSeries: (params: None) => ComparedSeries[];
  comparedCurves: (
    params: CurveOptions & { readonly lines: readonly ComparedLine[] },
  ) => [line: ComparedLine, curve: Curve][];
  comparedReadings: (params: {
    readonly lines: readonly ComparedLine[];
    readonly step: number;
  }) => [line: ComparedLine, reading: Reading][];
  /** Of `only` these runs. Places in the answer are places in that list. */
  comparedSettings: (params: { readonly only: readonly number[] }) => ComparedSettings;
}

export type RunAction =
  | 'stopRun'
  | 'resumeRun'
  | 'openRun'
  | 'showRunLog'
  | 'setUpNativeEngine'
  | 'compareRuns'
  | 'exportRun'
  | 'stopSweep'
  | 'resumeSweep'
  | 'linkLaunchScript'
  | 'showFindings';

/** What a webview asks the extension to do. */
export interface HostRequests {
  /** Asks for the current run and cursor. `cursor` is the one that a restored panel had. */
  ready: (params: { readonly cursor?: Cursor | undefined }) => null;
  setCursor: (params: { readonly cursor: Cursor }) => null;
  act: (params: { readonly action: RunAction }) => null;
  /** Opens one of the compared runs, at a step if one is given. */
  openCompared: (params: { readonly run: number; readonly step?: number }) => null;
  copy: (params: { readonly text: string }) => null;
  /** Writes them to the run's config file. */
  applyChanges: (params: { readonly changes: Changes }) => null;
  /** Acts on the re-scoring of this run. `step` is undefined for all steps. */
  rescoring: (
    params:
      | { readonly action: 'run'; readonly step: number | undefined; readonly split: string }
      | { readonly action: 'cancel' | 'close' | 'join' | 'reveal' }
      | { readonly action: 'debug'; readonly row: number },
  ) => null;
  /** Opens the run's config file or linked launch script, at a dotted key if one is given. */
  revealSetting: (params: { readonly key?: string }) => null;
}

export type Requests = RunQueries & HostRequests;
export type Params<M extends keyof Requests> = Parameters<Requests[M]>[0];
export type Result<M extends keyof Requests> = ReturnType<Requests[M]>;

export interface Request<M extends keyof Requests = keyof Requests> {
  readonly id: number;
  readonly method: M;
  readonly params: Params<M>;
}

/** Every request gets exactly one. */
export type Reply =
  | { readonly type: 'result'; readonly id: number; readonly result: unknown }
  | { readonly type: 'error'; readonly id: number; readonly message: string };

/** A reward function that is run over a run's rollouts, and again on each save. */
export interface RescoreState {
  readonly file: string;
  readonly name: string | undefined;
  readonly step: number | undefined;
  readonly dataset: string | undefined;
  readonly running: boolean;
  /** Of the last time that it ended. */
  readonly result?: Rescoring | undefined;
  readonly error?: string | undefined;
}

export type HostEvent =
  | { readonly type: 'rescore'; readonly state: RescoreState | null }
  | { readonly type: 'show'; readonly tab: 'Findings' | 'Re-score' }
  | { readonly type: 'linked'; readonly linked: boolean }
  | { readonly type: 'runs'; readonly entries: readonly RunEntry[] }
  | { readonly type: 'cursor'; readonly cursor: Cursor }
  | { readonly type: 'replay' };

/** What a panel keeps over a window reload, besides its own view's state. */
export interface SavedPanel {
  readonly paths: readonly string[];
  readonly cursor: Cursor;
}
