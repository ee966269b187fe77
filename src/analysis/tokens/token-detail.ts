// All the numbers of one token. They are many times what drawing it takes, so they are sent on request.
import { CLIP_STATES, type ClipState } from '../../rl/losses/policy-loss';
import type { Step } from '../../run/step';
import type { TokenPlace } from '../rollouts/selection';
import { borrowTokenData, type Pass, type PassChoice } from './passes';
import { signalsOf } from './signals';

/** A character's bytes lie in at most this many tokens. */
const CHARACTER_TOKENS = 4;

export interface TokenPass
  extends
    Pick<Pass, 'settings' | 'weight'>,
    Readonly<Record<'logProb' | 'ratio' | 'gradientWeight', number>> {
  readonly clip: ClipState;
}

export interface TokenDetail {
  /** Its place in its rollout. */
  readonly token: number;
  readonly id: number;
  readonly text: string;
  readonly special: boolean;
  readonly masked: boolean;
  /** By signal id. */
  readonly signals: Readonly<Partial<Record<string, number>>>;
  readonly passes: readonly TokenPass[];
}

export function tokenDetail(
  step: Step,
  { rollout, token }: TokenPlace,
  pass: PassChoice,
): TokenDetail | undefined {
  const data = rollout in step.rollouts && borrowTokenData(step, rollout, pass, step.signalNames);
  if (!data || !(token in data.tokens.ids)) return undefined;
  const { ids, mask } = data.tokens;
  const { text, special } = step.spell(ids.subarray(0, token + CHARACTER_TOKENS));
  return {
    token,
    id: ids[token],
    text: text[token],
    special: special.includes(token),
    masked: mask?.[token] === 0,
    signals: Object.fromEntries(
      signalsOf(step).available.map(({ id, values }) => [id, values(data)?.[token]]),
    ),
    passes: data.passes.map(({ settings, weight, logProb, ratio, gradientWeight, clip }) => ({
      settings,
      weight,
      logProb: logProb[token],
      ratio: ratio[token],
      gradientWeight: gradientWeight[token],
      clip: CLIP_STATES[clip[token]],
    })),
  };
}
