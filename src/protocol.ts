// What the webviews and the extension say to each other. A webview asks for what it shows; the
// extension pushes only that a run has changed, and where its cursor is.

import type { BatchRequest, BatchView } from './analysis/batch-view';
import type { ClippingView } from './analysis/clipping';
import type { ComparedLine, ComparedSeries, ComparedSettings } from './analysis/comparison';
import type { Curve, CurveOptions, Reading } from './analysis/curves';
import type { Overview, RunSummary } from './analysis/overview';
import type { PassChoice } from './analysis/passes';
import type { RolloutView } from './analysis/rollout-view';
import type { Selection, TokenPlace } from './analysis/selection';
import type { SettingRow } from './analysis/setting-rows';

export type { Band, BandSet } from './analysis/bands';
export type { BatchMap } from './analysis/batch-map';
export type { BatchView, GroupView } from './analysis/batch-view';
export type { ClippedToken, ClippingView, RatioPoint } from './analysis/clipping';
export type { ComparedSeries, ComparedSetting } from './analysis/comparison';
export type { Distribution, Distributions } from './analysis/distributions';
export type { Curve, CurveOptions, Reading } from './analysis/curves';
export type { Overview, RunSummary, SeriesInfo } from './analysis/overview';
export type { Pass, PassChoice } from './analysis/passes';
export type { RolloutView, TokenView } from './analysis/rollout-view';
export type { GroupOrder, TokenPlace } from './analysis/selection';
export type { SettingRow } from './analysis/setting-rows';
export type { SignalInfo } from './analysis/signals';
export type { Unit } from './runs/concept-table';
export type { ConceptId } from './runs/concepts';
export type { Framework } from './runs/frameworks';
export type { RunStatus } from './runs/run';
export type { LengthLimits, Message, UnusedReason } from './runs/step';

/** A run, or why it cannot be read. */
export type RunEntry =
  | { readonly path: string; readonly summary: RunSummary; readonly error?: undefined }
  | { readonly path: string; readonly summary?: undefined; readonly error: string };

/** The step that a run's views show. `latest` follows a live run. */
export type Cursor = number | 'latest';

interface StepAddress {
  readonly step: number;
  readonly split: string;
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
  rollout: (
    params: StepAddress & { readonly index: number; readonly pass: PassChoice },
  ) => RolloutView | null;
  nextClipped: (
    params: StepAddress & Selection & { readonly from: TokenPlace | undefined },
  ) => TokenPlace | null;
  clipping: (params: StepAddress & { readonly pass: PassChoice }) => ClippingView | null;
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
  | 'resumeSweep';

/** What a webview asks the extension to do. */
export interface HostRequests {
  /** Asks for the current run and cursor. `cursor` is the one that a restored panel had. */
  ready: (params: { readonly cursor?: Cursor | undefined }) => null;
  setCursor: (params: { readonly cursor: Cursor }) => null;
  act: (params: { readonly action: RunAction }) => null;
  /** Opens one of the compared runs, at a step if one is given. */
  openCompared: (params: { readonly run: number; readonly step?: number }) => null;
  /** Opens the run's config file, at a dotted key if one is given. */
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

export type HostEvent =
  | { readonly type: 'runs'; readonly entries: readonly RunEntry[] }
  | { readonly type: 'cursor'; readonly cursor: Cursor }
  | { readonly type: 'replay' };

/** What a panel keeps over a window reload, besides its own view's state. */
export interface SavedPanel {
  readonly paths: readonly string[];
  readonly cursor: Cursor;
}
