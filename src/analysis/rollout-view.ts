import { CLIP } from '../rl/losses/policy-loss';
import type { Rollout, Step, TokenTexts, Turn } from '../runs/step';
import { clipStates, tokenData, type Pass, type PassChoice } from './passes';
import { signalsOf } from './signals';

/** A rollout's tokens, or the first of them. Each array is [tokens shown]. */
export interface TokenView extends TokenTexts {
  readonly ids: Int32Array;
  readonly mask: Uint8Array | undefined;
  readonly turns: readonly Turn[];
  /** By signal id. */
  readonly signals: Readonly<Partial<Record<string, Float32Array>>>;
  /** Over the chosen passes. */
  readonly clip: Uint8Array;
  readonly passes: readonly Pass[];
}

export interface RolloutView extends Rollout {
  /** Only where there are no tokens. */
  readonly response?: string | undefined;
  readonly tokens?: TokenView;
  /** In the whole rollout, however much of it is shown. */
  readonly clippedCount: number;
}

export function rolloutView(
  step: Step,
  index: number,
  pass: PassChoice,
  maxTokens: number,
): RolloutView {
  const rollout = step.rollouts[index];
  const data = tokenData(step, index, pass);
  if (!data) return { ...rollout, response: step.text(index).response, clippedCount: 0 };

  const head = <T extends { slice(from: number, to: number): T }>(array: T): T =>
    array.slice(0, maxTokens);
  const { ids, mask, turns = [] } = data.tokens;
  const clip = clipStates(data);
  const signals = signalsOf(step).available.map(
    (s) => [s.id, s.values(data)?.slice(0, maxTokens)] as const,
  );
  // Spelling a few tokens more keeps a character that the cut divides from reading as damaged.
  const spelled = step.spell(ids.subarray(0, maxTokens + 4));
  return {
    ...rollout,
    clippedCount: clip.filter((state) => state !== CLIP.none).length,
    tokens: {
      text: head(spelled.text),
      special: spelled.special.filter((t) => t < maxTokens),
      ids: head(ids),
      mask: mask && head(mask),
      turns: turns.filter((turn) => turn.start < maxTokens),
      signals: Object.fromEntries(signals),
      clip: head(clip),
      passes: data.passes.map((p) => ({
        settings: p.settings,
        logProb: head(p.logProb),
        ratio: head(p.ratio),
        clip: head(p.clip),
        gradientWeight: head(p.gradientWeight),
      })),
    },
  };
}
