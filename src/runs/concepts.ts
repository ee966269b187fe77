// What a logged name means. Views and rules work on concepts, never on one framework's names.

export type Unit = 'share' | 'tokens' | 'nats' | 'rounds' | 'seconds';

export interface Concept {
  readonly title: string;
  readonly unit?: Unit;
  /** One sentence on what is measured. */
  readonly about: string;
  readonly names: RegExp;
}

/** In the order in which they matter. */
export const CONCEPTS = {
  reward: {
    title: 'Reward',
    about: 'Mean over all sampled rollouts, before dynamic sampling, with the overlong penalty.',
    names: /^critic\/score\/mean$/,
  },
  'held-out-accuracy': {
    title: 'Held-out accuracy',
    unit: 'share',
    about: 'Sampled responses to prompts that are never trained on.',
    names: /^val-core\/.+\/acc\/mean@\d+$/,
  },
  length: {
    title: 'Response length',
    unit: 'tokens',
    about: 'Mean over all sampled rollouts, the end token included.',
    names: /^response_length\/mean$/,
  },
  overlong: {
    title: 'Overlong',
    unit: 'share',
    about: 'Rollouts that end inside the penalty zone.',
    names: /^reward\/overlong$/,
  },
  entropy: {
    title: 'Entropy',
    unit: 'nats',
    about: 'Mean over the sampled tokens, before the update.',
    names: /^actor\/entropy$/,
  },
  'clip-fraction': {
    title: 'Clip fraction',
    unit: 'share',
    about: 'Tokens held by the upper or lower bound, as a mean over the updates.',
    names: /^actor\/pg_clipfrac$/,
  },
  'kl-old': {
    title: 'KL to old policy',
    unit: 'nats',
    about: 'Mean of old minus new log-prob. It can be negative.',
    names: /^actor\/ppo_kl$/,
  },
  'gradient-norm': {
    title: 'Gradient norm',
    about: 'Before clipping, as a mean over the updates.',
    names: /^actor\/grad_norm$/,
  },
  loss: {
    title: 'Policy loss',
    about: 'Mean over the updates.',
    names: /^actor\/pg_loss$/,
  },
  'sampling-rounds': {
    title: 'Sampling rounds',
    unit: 'rounds',
    about: 'Batches that dynamic sampling drew to fill the step.',
    names: /^train\/num_gen_batches$/,
  },
  accuracy: {
    title: 'Training accuracy',
    unit: 'share',
    about: 'Right answers among all sampled rollouts.',
    names: /^reward\/acc$/,
  },
  truncated: {
    title: 'Truncated',
    unit: 'share',
    about: 'Rollouts cut at the length cap. This is not PPO clipping.',
    names: /^response_length\/clip_ratio$/,
  },
  'held-out-overlong': {
    title: 'Held-out overlong',
    unit: 'share',
    about: 'Held-out responses that end inside the penalty zone.',
    names: /^val-aux\/.+\/overlong\/mean@\d+$/,
  },
  'clip-high': {
    title: 'Clipped high',
    unit: 'share',
    about: 'Positive advantage, and a ratio above the upper bound.',
    names: /^actor\/clipfrac_high$/,
  },
  'clip-low': {
    title: 'Clipped low',
    unit: 'share',
    about: 'Negative advantage, and a ratio below the lower bound.',
    names: /^actor\/clipfrac_low$/,
  },
  'clip-dual': {
    title: 'Dual clip',
    unit: 'share',
    about: 'Negative advantage, and a ratio above the dual clip. This is not the lower bound.',
    names: /^actor\/pg_clipfrac_lower$/,
  },
  'step-time': {
    title: 'Step time',
    unit: 'seconds',
    about: 'Wall time of a step.',
    names: /^timing_s\/step$/,
  },
} as const satisfies Record<string, Concept>;

export type ConceptId = keyof typeof CONCEPTS;

export const CONCEPT_IDS = Object.keys(CONCEPTS) as ConceptId[];

export function conceptOf(name: string): ConceptId | undefined {
  return CONCEPT_IDS.find((id) => CONCEPTS[id].names.test(name));
}

/** Of a run's series that measure a concept, the one that began last. */
export function seriesFor<T>(series: ReadonlyMap<string, T>, concept: ConceptId): T | undefined {
  return [...series].findLast(([name]) => CONCEPTS[concept].names.test(name))?.[1];
}
