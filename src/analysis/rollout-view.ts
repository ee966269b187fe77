import { CLIP } from '../rl/losses/policy-loss';
import { isObject, stringifyJson } from '../runs/io/json';
import type { Message, Rollout, Step, TokenTexts, Turn } from '../runs/step';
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
  /** Only where there are no tokens. A response that is no conversation is one turn, with no role. */
  readonly turns?: readonly Message[] | undefined;
  /** Whether that is only the start of the response. */
  readonly cut?: boolean;
  readonly ref_response?: string | undefined;
  /** The log's other fields, as `name value`. */
  readonly extra?: readonly string[];
  readonly tokens?: TokenView;
  /** In the whole rollout, however much of it is shown. */
  readonly clippedCount: number;
}

/** About as much text as a token holds. */
const CHARACTERS_A_TOKEN = 4;
const EXTRA_CHARACTERS = 120;

/** The first `characters` of a conversation. */
export function firstOf(
  turns: readonly Message[],
  characters: number,
): { turns: Message[]; cut: boolean } {
  let left = characters;
  const kept = turns.flatMap(({ role, content }) => {
    const shown =
      left > 0 ? [{ role, content: content.slice(0, left).replace(/[\ud800-\udbff]$/, '') }] : [];
    left -= content.length;
    return shown;
  });
  return { turns: kept, cut: left < 0 || kept.length < turns.length };
}

function describeExtra(extra: unknown): string[] {
  return Object.entries(isObject(extra) ? extra : {}).map(([name, value]) => {
    const text = `${name} ${typeof value === 'string' ? value : stringifyJson(value)}`;
    return text.length > EXTRA_CHARACTERS ? `${text.slice(0, EXTRA_CHARACTERS)}…` : text;
  });
}

export function rolloutView(
  step: Step,
  index: number,
  pass: PassChoice,
  maxTokens: number,
): RolloutView {
  const rollout = step.rollouts[index];
  const data = tokenData(step, index, pass);
  const { response, response_turns, ref_response, extra_info, reward_info, columns } =
    step.text(index);
  const others = {
    ref_response,
    extra: [reward_info, extra_info, columns].flatMap(describeExtra),
  };
  if (!data) {
    const whole =
      response_turns ?? (response === undefined ? [] : [{ role: '', content: response }]);
    return {
      ...rollout,
      ...others,
      ...firstOf(whole, maxTokens * CHARACTERS_A_TOKEN),
      clippedCount: 0,
    };
  }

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
    ...others,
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
        ...p,
        logProb: head(p.logProb),
        ratio: head(p.ratio),
        clip: head(p.clip),
        gradientWeight: head(p.gradientWeight),
      })),
    },
  };
}
