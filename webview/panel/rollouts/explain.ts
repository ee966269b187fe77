import type { Pass, RolloutView, UnusedReason } from '../../../src/protocol';
import { CLIP_STATES } from '../../../src/rl/losses/policy-loss';
import { formatNumber } from '../../../src/shared/format';

export const UNUSED_LABELS: Readonly<Record<UnusedReason, string>> = {
  'all-right': 'dropped: all right',
  'all-wrong': 'dropped: all wrong',
  'equal-rewards': 'dropped: equal rewards',
  surplus: 'surplus: the batch was full',
  filtered: 'filtered out of the loss',
};

/** With as many digits as it takes to tell a ratio from its bound. */
function apart(ratio: number, bound: number): [string, string] {
  let digits = 3;
  while (digits < 9 && formatNumber(ratio, digits) === formatNumber(bound, digits)) digits++;
  return [formatNumber(ratio, digits), formatNumber(bound, 6)];
}

/** What one pass did to a token, and the setting behind it if a bound held. */
export function explainPass(
  pass: Pass,
  token: number,
  advantage: number,
): { sentence: string; setting?: string } {
  const { clip_ratio_low, clip_ratio_high, clip_ratio_c, entropy_coeff } = pass.settings;
  const state = CLIP_STATES[pass.clip[token]];
  const weight = pass.gradientWeight[token];
  const sign = advantage > 0 ? 'positive' : advantage < 0 ? 'negative' : String(advantage);
  const nothing =
    entropy_coeff === 0 ? 'gave no gradient' : "gave no gradient but the entropy bonus's";
  const effect = weight > 0 ? 'was pushed up' : weight < 0 ? 'was pushed down' : nothing;
  if (state === 'none') {
    return {
      sentence: `Ratio ${formatNumber(pass.ratio[token])} is not clipped and the advantage is ${sign}, so this token ${effect}.`,
    };
  }
  const { side, bound, setting } = {
    high: { side: 'above', bound: 1 + clip_ratio_high, setting: 'actor.clip_ratio_high' },
    low: { side: 'below', bound: 1 - clip_ratio_low, setting: 'actor.clip_ratio_low' },
    dual: { side: 'above the dual clip of', bound: clip_ratio_c, setting: 'actor.clip_ratio_c' },
  }[state];
  const [ratio, limit] = apart(pass.ratio[token], bound);
  return {
    sentence: `Ratio ${ratio} is ${side} ${limit} and the advantage is ${sign}, so this token ${effect}.`,
    setting,
  };
}

/** Why a token has no passes to explain, if that is known. */
export function explainUntrained(
  { unused, tokens }: RolloutView,
  token: number,
): string | undefined {
  if (tokens?.mask?.[token] === 0) return 'This token is masked, so it gave no gradient.';
  return unused
    ? `Not trained on (${UNUSED_LABELS[unused]}), so this token gave no gradient.`
    : undefined;
}
