import type { ClipState } from '../../src/rl/losses/policy-loss';

export const CLIPPED_STATES = ['high', 'low', 'dual'] as const;

/** Each state has a shape as well as a colour. */
export const CLIP_MARKS: Readonly<Record<ClipState, string>> = {
  none: '',
  high: '▲',
  low: '▼',
  dual: '◆',
};
