import type { RunConfig } from '../config/schema';
import { Parameters, type Shapes } from './model/parameters';
import { HEADS } from './model/tensor-names';

const BETA_1 = 0.9;
const BETA_2 = 0.99;
const EPSILON = 1e-8;

export interface AdamState {
  updates: number;
  readonly first: Parameters;
  readonly second: Parameters;
}

export interface AdamSettings {
  readonly lr: number;
  /** For a value or score head, which starts from nothing. */
  readonly headLr?: number;
  readonly weight_decay: number;
  readonly maxNorm: number;
}

export function freshAdam(shapes: Shapes): AdamState {
  return { updates: 0, first: new Parameters(shapes), second: new Parameters(shapes) };
}

/**
 * One AdamW update, in place, on a gradient cut down to `maxNorm`. Returns the norm before the cut.
 * As in verl, a gradient that is not finite changes nothing.
 */
export function adamUpdate(
  weights: Parameters,
  gradient: Parameters,
  state: AdamState,
  { lr, headLr = lr, weight_decay, maxNorm }: AdamSettings,
): number {
  const w = weights.flat;
  const g = gradient.flat;
  const m = state.first.flat;
  const v = state.second.flat;
  let squares = 0;
  for (let i = 0; i < g.length; i++) squares += g[i] * g[i];
  const norm = Math.sqrt(squares);
  if (!Number.isFinite(norm)) return norm;

  const cut = Math.min(1, maxNorm / norm);
  state.updates++;
  const firstBias = 1 - BETA_1 ** state.updates;
  const secondBias = 1 - BETA_2 ** state.updates;
  // Such a head is the last of the parameters.
  const head = weights.parts.find(({ name }) => name === HEADS.value || name === HEADS.score);
  const headStart = w.length - (head?.data.length ?? 0);
  for (let i = 0; i < w.length; i++) {
    const slope = g[i] * cut;
    m[i] = BETA_1 * m[i] + (1 - BETA_1) * slope;
    v[i] = BETA_2 * v[i] + (1 - BETA_2) * slope * slope;
    w[i] -=
      (i < headStart ? lr : headLr) *
      (m[i] / firstBias / (Math.sqrt(v[i] / secondBias) + EPSILON) + weight_decay * w[i]);
  }
  return norm;
}

/** One update with a run's settings. Returns its metrics. */
export function applyGradient(
  {
    model,
    adam,
  }: { readonly model: { readonly parameters: Parameters }; readonly adam: AdamState },
  gradient: Parameters,
  { actor, critic }: RunConfig,
): Record<string, number> {
  const settings = { ...actor.optim, headLr: critic.optim.lr, maxNorm: actor.grad_clip };
  return { 'actor/grad_norm': adamUpdate(model.parameters, gradient, adam, settings) };
}
