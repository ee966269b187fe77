// A step's figures three times: as the trainer logged them, as recomputed, and as they would have been.
import { settingAt } from '../../config/settings';
import { CLIP } from '../../rl/losses/policy-loss';
import { mean } from '../../rl/statistics';
import { meaningsIn, type ConceptId } from '../../runs/concepts';
import { valueAt } from '../../runs/metrics';
import type { Run } from '../../runs/run';
import type { Step } from '../../runs/step';
import { tokenData } from '../passes';
import {
  baselineOf,
  realChanges,
  updateOf,
  withChanges,
  type Baseline,
  type Changes,
} from './changes';

const FIGURES = {
  loss: 'actor/pg_loss',
  'clip-fraction': 'actor/pg_clipfrac',
  'clip-high': 'actor/clipfrac_high',
  'clip-low': 'actor/clipfrac_low',
  'clip-dual': 'actor/pg_clipfrac_lower',
  reward: 'critic/score/mean',
  overlong: 'reward/overlong',
} as const satisfies Partial<Record<ConceptId, string>>;

export type WhatIfFigure = keyof typeof FIGURES;
type Figures = Partial<Record<WhatIfFigure, number>>;

const TOLERANCE = 1e-5;

export interface WhatIfRow {
  readonly concept: WhatIfFigure;
  /** The trainer's own, or else verl's. */
  readonly name: string;
  readonly logged: number | undefined;
  readonly reproduced: number | undefined;
  readonly changed: number | undefined;
}

export interface WhatIf {
  readonly step: number;
  /** The length cap. */
  readonly cap: number | undefined;
  /** What the step was trained with. Only these can be changed. */
  readonly settings: Changes;
  /** Those of the changes asked for that apply. */
  readonly changes: Changes;
  readonly rows: readonly WhatIfRow[];
  /** Whether the recomputed figures are the logged ones. Undefined if the loss is not among both. */
  readonly agrees: boolean | undefined;
  /** Rollouts whose advantage changes sign, to or from 0 included. */
  readonly flipped: number | undefined;
  readonly limits: readonly string[];
}

function lossFigures(step: Step): Figures {
  const updates = new Map<string, { loss: number; tokens: number; held: number[] }>();
  for (const { index, useCount } of step.rollouts) {
    const data = useCount > 0 ? tokenData(step, index, 'all') : undefined;
    for (const { settings, loss, clip } of data?.passes ?? []) {
      const total = updates.get(updateOf(settings)) ?? { loss: 0, tokens: 0, held: [0, 0, 0, 0] };
      updates.set(updateOf(settings), total);
      total.loss += loss;
      total.tokens += data?.tokens.mask?.filter(Boolean).length ?? clip.length;
      for (const state of clip) total.held[state]++;
    }
  }
  const all = [...updates.values()];
  const share = (...states: number[]): number =>
    mean(
      all.map(
        ({ held, tokens }) => states.reduce((n, state) => n + held[state], 0) / Math.max(tokens, 1),
      ),
    );
  return {
    loss: mean(all.map(({ loss }) => loss)),
    'clip-fraction': share(CLIP.high, CLIP.low),
    'clip-high': share(CLIP.high),
    'clip-low': share(CLIP.low),
    'clip-dual': share(CLIP.dual),
  };
}

function figuresOf(step: Step, { settings }: Baseline): Figures {
  const fresh = step.rollouts.filter(({ replayed_from }) => replayed_from === undefined);
  const meanOf = (values: readonly (number | boolean | undefined)[]): number | undefined =>
    values.length === 0 || values.includes(undefined) ? undefined : mean(values.map(Number));
  return {
    ...('clip_ratio_low' in settings && lossFigures(step)),
    reward: meanOf(
      fresh.map(({ reward, kl_reward = 0, side }) =>
        reward === undefined || side ? undefined : reward - kl_reward,
      ),
    ),
    overlong: meanOf(fresh.map(({ overlong }) => overlong)),
  };
}

export const baselineIn = ({ info }: Run, step: Step): Baseline =>
  baselineOf(step, settingAt(info.config ?? {}, 'reward_model.overlong_buffer.penalty_factor'));

export function whatIf(run: Run, step: Step, wanted: Changes): WhatIf {
  const baseline = baselineIn(run, step);
  const changed = withChanges(step, baseline, wanted);
  const [before, after] = [figuresOf(step, baseline), figuresOf(changed, baseline)];
  const rows = (Object.keys(FIGURES) as WhatIfFigure[])
    .map((concept) => {
      const name =
        [...meaningsIn(run)].find(([, meaning]) => meaning.concept === concept)?.[0] ??
        FIGURES[concept];
      return {
        concept,
        name,
        logged: valueAt(run.metrics.series.get(name), step.step),
        reproduced: before[concept],
        changed: after[concept],
      };
    })
    .filter(({ logged, reproduced }) => (logged ?? reproduced) !== undefined);
  const both = rows.filter(
    ({ logged, reproduced }) => logged !== undefined && reproduced !== undefined,
  );
  const apart = both.filter(
    ({ logged = NaN, reproduced = NaN }) => !(Math.abs(logged - reproduced) <= TOLERANCE),
  );
  const sign = ({ advantage = 0 }: Step['rollouts'][number]): number =>
    Math.abs(advantage) < 1e-9 ? 0 : Math.sign(advantage);
  return {
    step: step.step,
    cap: step.limits.cap,
    settings: baseline.settings,
    changes: realChanges(baseline, wanted),
    rows,
    agrees: both.some(({ concept }) => concept === 'loss') ? apart.length === 0 : undefined,
    flipped:
      baseline.estimator &&
      step.rollouts.filter((rollout, i) => sign(rollout) !== sign(changed.rollouts[i])).length,
    limits: [
      ...apart.map(
        ({ name }) =>
          `${name} from these rollouts is not the logged value, so they may be only a part of what the trainer had.`,
      ),
      ...baseline.limits,
    ],
  };
}
