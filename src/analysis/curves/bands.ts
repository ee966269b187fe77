// Ranges to draw behind a curve. They are for comparison, and raise no alarm.
import type { Band, Trainer } from '../../frameworks/framework';
import type { ConceptId } from '../../run/concepts';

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

export function bandsOf(name: string, concept: ConceptId, trainer: Trainer): Bands | undefined {
  const targets = trainer.targetOf?.(concept, name);
  return targets ? { ...GENERAL[concept], targets } : GENERAL[concept];
}
