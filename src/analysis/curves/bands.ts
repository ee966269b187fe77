// Ranges to draw behind a curve. They are for comparison, and raise no alarm.
import type { ConceptId } from '../../frameworks/meanings';
import { settingAt, type Settings } from '../../platform/settings';
import type { RunInfo } from '../../run/run';

/** An end that is absent is open. */
export interface Band {
  readonly low?: number | undefined;
  readonly high?: number | undefined;
}

/** The run's own targets, what healthy language-model runs show, and the advice for classic control. */
export type BandSet = 'targets' | 'language-model' | 'classic-control';
export type Bands = Readonly<Partial<Record<BandSet, Band>>>;

const GENERAL: Readonly<Partial<Record<ConceptId, Bands>>> = {
  'kl-old': { 'classic-control': { low: 0.01, high: 0.03 } },
  'clip-fraction': {
    'language-model': { low: 0.001, high: 0.004 },
    'classic-control': { low: 0.2, high: 0.5 },
  },
  'weight-variance': { 'classic-control': { high: 10 } },
  shift: { 'classic-control': { high: 0.1 } },
};

function targetOf(name: string, concept: ConceptId, config: Settings): Band | undefined {
  const number = (key: string): number | undefined => {
    const value = settingAt(config, key);
    return typeof value === 'number' ? value : undefined;
  };
  const upTo = (key: string): Band | undefined =>
    number(key) === undefined ? undefined : { high: number(key) };
  if (concept === 'shift') return upTo('adaptive.shift.shift_threshold');
  if (
    name === 'actor/reward_kl_penalty' &&
    settingAt(config, 'algorithm.kl_ctrl.type') === 'adaptive'
  )
    return upTo('algorithm.kl_ctrl.target_kl');
  if (settingAt(config, 'adaptive.clipping.enable') !== true) return undefined;
  if (concept === 'kl-old') return upTo('adaptive.clipping.target_kl');
  if (concept === 'clip-fraction') return upTo('adaptive.clipping.target_clip_fraction');
  if (concept === 'clip-range')
    return {
      low: number('adaptive.clipping.min_clip_range'),
      high: number('adaptive.clipping.max_clip_range'),
    };
  return undefined;
}

export function bandsOf(
  name: string,
  concept: ConceptId,
  { config = {} }: RunInfo,
): Bands | undefined {
  const targets = targetOf(name, concept, config);
  return targets ? { ...GENERAL[concept], targets } : GENERAL[concept];
}
