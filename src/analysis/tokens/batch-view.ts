import { stringifyJson } from '../../platform/json';
import { clamp, mean } from '../../rl/statistics';
import {
  lastStepOf,
  PAIR_SIDES,
  type LengthLimits,
  type Message,
  type Rollout,
  type Step,
  type UnusedReason,
} from '../../run/step';
import { distributionsOf, type Distributions } from '../rollouts/distributions';
import { promptKey } from '../rollouts/query';
import { selectGroups, type Group, type Selection } from '../rollouts/selection';
import { batchMap, type BatchMap } from './batch-map';
import { clipCounts } from './clip-counts';
import { passCount, type PassChoice } from './passes';
import { rolloutView, type RolloutView } from './rollout-view';
import {
  scaleReach,
  signalInfo,
  signalsOf,
  type Signal,
  type SignalInfo,
  type StepSignals,
} from './signals';

/** A page ends with the group that brings it to this many rollouts. The batch map ends with a whole page in the same way. */
const PAGE_ROLLOUTS = 64;
const MAP_ROLLOUTS = 1024;
/** Long responses fill a page and the map sooner. */
const PAGE_TOKENS = 2800;
const MAP_TOKENS = 100_000;
/** The rest of a long response is fetched when the user opens it. */
const PREVIEW_TOKENS = 200;
const PROMPT_CHARACTERS = 4000;

export interface BatchRequest extends Selection {
  /** If the step lacks this signal, the first available signal is used. */
  readonly signal: string | undefined;
  /** A page, or the page that holds a rollout. */
  readonly at: { readonly page: number } | { readonly rollout: number };
}

export interface GroupView {
  readonly id: string;
  /** A prompt that is no conversation is one turn, with no role. */
  readonly prompt: readonly Message[];
  /** For `prompt=` in a filter. */
  readonly promptKey: string | undefined;
  readonly dataSource: string | undefined;
  readonly truth: string | undefined;
  readonly size: number;
  readonly right: number | undefined;
  readonly meanReward: number | undefined;
  /** For a preference pair: the chosen response's reward minus the rejected one's. */
  readonly margin: number | undefined;
  /** The step that sampled it. Such a group holds only the rollouts that were drawn. */
  readonly replayedFrom: number | undefined;
  /** Set when the whole group was left out. */
  readonly unused: UnusedReason | undefined;
  readonly rollouts: readonly RolloutView[];
}

/** What the Rollouts tab shows of one step. */
export interface BatchView {
  readonly step: number;
  readonly lastStep: number;
  readonly split: string;
  readonly limits: LengthLimits;
  readonly notices: readonly string[];
  readonly passCount: number;
  readonly pass: PassChoice;
  readonly signals: readonly SignalInfo[];
  readonly missingSignals: StepSignals['missing'];
  /** Absent for a step with no token signals. */
  readonly colouring?:
    { readonly signal: SignalInfo; readonly reach: number; readonly map: BatchMap } | undefined;
  /** In place of the map, for a step with no token signals. */
  readonly distributions?: Distributions | undefined;
  readonly derived: Step['derived'];
  readonly repeats: number | undefined;
  /** Rollouts in the whole step, but for `shown`, which passed the filter. A fact that the step lacks has no count. */
  readonly counts: Readonly<
    Record<'all' | 'shown', number> &
      Partial<
        Record<
          'used' | 'overlong' | 'wrong' | 'clipped' | 'replayed' | 'weighted' | 'paired',
          number
        >
      >
  >;
  /** The step is too large for `counts.clipped`, which `clippedRollouts` then gives. */
  readonly clipsUncounted: boolean;
  readonly page: number;
  readonly pages: number;
  /** Among the groups that passed the filter, from 0. */
  readonly firstGroup: number;
  readonly groupCount: number;
  readonly groups: readonly GroupView[];
}

/** Cuts a list into chunks of whole items. A chunk ends once the `share`s of its items add up to 1. */
function chunksOf<T>(items: readonly T[], share: (item: T) => number): T[][] {
  const runs: T[][] = [];
  let filled = Infinity;
  for (const item of items) {
    if (filled >= 1) {
      runs.push([]);
      filled = 0;
    }
    runs[runs.length - 1].push(item);
    filled += share(item);
  }
  return runs;
}

const shownIn = (groups: readonly Group[]): Rollout[] => groups.flatMap((group) => group.shown);

const tokensIn = (rollouts: readonly Rollout[], most = Infinity): number =>
  rollouts.reduce((total, { length = 0 }) => total + Math.min(length, most), 0);

const shareOfPage = ({ shown }: Group): number =>
  Math.max(shown.length / PAGE_ROLLOUTS, tokensIn(shown, PREVIEW_TOKENS) / PAGE_TOKENS);

const shareOfMap = (page: readonly Group[]): number =>
  Math.max(shownIn(page).length / MAP_ROLLOUTS, tokensIn(shownIn(page)) / MAP_TOKENS);

/** The question is as often at the end of a prompt as at its start. */
function shortened(text: string): string {
  const half = PROMPT_CHARACTERS / 2;
  return text.length > PROMPT_CHARACTERS ? `${text.slice(0, half)}\n⋯\n${text.slice(-half)}` : text;
}

function groupView(
  step: Step,
  { members, shown }: Group,
  pass: PassChoice,
  signal: Signal | undefined,
): GroupView {
  const [first] = members;
  const rewards = members.flatMap((r) => r.reward ?? []);
  const { prompt, prompt_turns, data_source, ground_truth: truth } = step.text(first.index);
  const turns = prompt_turns ?? (prompt === undefined ? [] : [{ role: '', content: prompt }]);
  const [chosen, rejected] = PAIR_SIDES.map((side) => members.find((r) => r.side === side)?.reward);
  return {
    id: first.group,
    prompt: turns.map(({ role, content }) => ({ role, content: shortened(content) })),
    promptKey: prompt && promptKey(prompt),
    dataSource: step.derived && data_source,
    truth: typeof truth === 'string' || truth === undefined ? truth : stringifyJson(truth),
    size: members.length,
    right: first.correct === undefined ? undefined : members.filter((r) => r.correct).length,
    meanReward: rewards.length > 0 ? mean(rewards) : undefined,
    margin: chosen === undefined || rejected === undefined ? undefined : chosen - rejected,
    replayedFrom: first.replayed_from,
    unused: members.every((r) => r.unused) ? (first.unused ?? undefined) : undefined,
    rollouts: shown.map(({ index }) => rolloutView(step, index, pass, PREVIEW_TOKENS, signal)),
  };
}

/** If the step does not have the chosen pass, all passes are used. */
export function usablePass(step: Step, pass: PassChoice): PassChoice {
  return pass !== 'all' && pass < passCount(step) ? pass : 'all';
}

export function batchView(step: Step, request: BatchRequest): BatchView {
  const pass = usablePass(step, request.pass);
  const clipped = clipCounts(step, pass);
  const groups = selectGroups(step, request, clipped);

  const { at } = request;
  const pages = chunksOf(groups, shareOfPage);
  const wanted =
    'page' in at ? at.page : pages.findIndex((p) => shownIn(p).some((r) => r.index === at.rollout));
  const page = clamp(wanted, 0, Math.max(pages.length - 1, 0));
  const mapped = chunksOf(pages, shareOfMap).find((chunk) => chunk.includes(pages[page]));

  const { available, missing } = signalsOf(step);
  const signal = available.find(({ id }) => id === request.signal) ?? available.at(0);
  const map = signal && batchMap(step, shownIn(mapped?.flat() ?? []), signal, pass);
  const count = (fact: keyof Rollout, wanted: unknown): number | undefined =>
    step.rollouts.some((r) => r[fact] !== undefined)
      ? step.rollouts.filter((r) => r[fact] === wanted).length
      : undefined;

  const having = (fact: keyof Rollout): number | undefined =>
    step.rollouts.filter((r) => r[fact] !== undefined).length || undefined;
  const clipsUncounted = passCount(step) > 0 && tokensIn(step.rollouts) > MAP_TOKENS;
  return {
    step: step.step,
    lastStep: lastStepOf(step),
    split: step.split,
    limits: step.limits,
    notices: step.notices,
    passCount: passCount(step),
    pass,
    signals: available.map(signalInfo),
    // The reasons are those of Rollscope's own RL loop.
    missingSignals: step.signalNames.includes('reward') ? missing : [],
    colouring: signal &&
      map && { signal: signalInfo(signal), reach: scaleReach(signal, map.values), map },
    distributions: signal ? undefined : distributionsOf(step),
    derived: step.derived,
    repeats: step.repeats,
    counts: {
      all: step.rollouts.length,
      shown: shownIn(groups).length,
      used: count('unused', null),
      overlong: count('overlong', true),
      wrong: count('correct', false),
      replayed: having('replayed_from'),
      weighted: having('sampling_weight'),
      paired: having('side'),
      clipped:
        passCount(step) > 0 && !clipsUncounted
          ? step.rollouts.filter((r) => clipped(r.index) > 0).length
          : undefined,
    },
    clipsUncounted,
    page,
    pages: pages.length,
    firstGroup: pages.slice(0, page).flat().length,
    groupCount: groups.length,
    groups: (pages.at(page) ?? []).map((group) => groupView(step, group, pass, signal)),
  };
}
