import { isObject, stringifyJson } from '../../platform/json';
import type { Message, Rollout, Step, TokenTexts, Turn } from '../../run/step';
import { clippedIn } from './clip-counts';
import { clipStates, borrowTokenData, type PassChoice } from './passes';
import type { Signal } from './signals';

/** What it takes to draw a rollout's tokens, or the first of them. Each array is [tokens shown]. */
export interface TokenView extends TokenTexts {
  readonly mask: Uint8Array | undefined;
  readonly turns: readonly Turn[];
  /** By signal id. It has only the one that was asked for. */
  readonly signals: Readonly<Partial<Record<string, Float32Array>>>;
  /** Over the chosen passes. */
  readonly clip: Uint8Array;
  /** That of the rollout's last token. */
  readonly reward: number | undefined;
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
function firstOf(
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
  signal: Signal | undefined,
): RolloutView {
  const rollout = step.rollouts[index];
  const data = borrowTokenData(step, index, pass, ['reward', ...(signal?.needs ?? [])]);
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

  const { ids, mask, signals, turns = [] } = data.tokens;
  // Decode a few extra tokens, so that a character split by the cut does not look damaged.
  const spelled = step.spell(ids.subarray(0, maxTokens + 4));
  return {
    ...rollout,
    ...others,
    clippedCount: clippedIn(data),
    tokens: {
      text: spelled.text.slice(0, maxTokens),
      special: spelled.special.filter((t) => t < maxTokens),
      mask: mask?.includes(0) ? mask.slice(0, maxTokens) : undefined,
      turns: turns.filter((turn) => turn.start < maxTokens),
      signals: signal ? { [signal.id]: signal.values(data)?.slice(0, maxTokens) } : {},
      clip: clipStates(data).slice(0, maxTokens),
      reward: signals.reward?.at(-1),
    },
  };
}
