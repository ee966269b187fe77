import { checkShapes, countedInRow, counts, rowCount, tokenCount, type Ragged } from './ragged';
import { builtInScorer, type Scorer } from './scorers';

export interface OverlongBuffer {
  readonly enable: boolean;
  /** The penalty zone is the last `len` tokens before `max_resp_len`. */
  readonly len: number;
  readonly penalty_factor: number;
  /** Adds `overlong_reward` and `overlong` to the extra info. */
  readonly log?: boolean | undefined;
}

export interface DapoRewardManagerOptions {
  readonly tokenizer: {
    /** Leaves out special tokens. */
    decode(ids: number[]): string;
    readonly eos_token?: string | undefined;
  };
  /** The default chooses a built-in scorer by `data_source`. */
  readonly compute_score?: Scorer | undefined;
  readonly max_resp_len?: number | null | undefined;
  readonly overlong_buffer?: OverlongBuffer | null | undefined;
  /** How many rollouts of each `data_source` a call prints. The default is 0. */
  readonly num_examine?: number | undefined;
  /** Where they are printed. The default is `console.log`. */
  readonly print?: ((text: string) => void) | undefined;
}

export interface RewardBatch {
  /** Token ids. With a mask, a row's length is its number of ones. */
  readonly responses: Ragged;
  /** Token ids, used only for printing. */
  readonly prompts?: Ragged | undefined;
  /** [rollouts] */
  readonly data_source: readonly string[];
  /** [rollouts] */
  readonly ground_truth: readonly string[];
  /** [rollouts] */
  readonly extra_info?: readonly unknown[] | undefined;
  /** [tokens] Scores computed elsewhere. They are the reward as they stand, with no penalty. */
  readonly rm_scores?: ArrayLike<number> | undefined;
  /** The extra info that goes with `rm_scores`. */
  readonly reward_extra_info?: Readonly<Record<string, readonly unknown[]>> | undefined;
}

export interface ScoredRollout {
  /** The text that the scorer was given. */
  readonly response: string;
  readonly score: number;
  readonly overlong_reward: number;
  /** score + overlong_reward */
  readonly reward: number;
}

export interface RewardResult {
  /** [tokens] Each rollout's reward on its last token, and 0 elsewhere. */
  readonly reward_tensor: Float64Array;
  readonly reward_extra_info: Record<string, unknown[]>;
  /** [rollouts] Empty when `rm_scores` was given. */
  readonly rollouts: ScoredRollout[];
}

/**
 * DAPO's soft overlong penalty: min(0, −(length − (max − len)) / len · penalty_factor).
 * It reaches −penalty_factor at `max` and, as in verl, keeps falling beyond.
 */
export function overlongPenalty(length: number, max: number, buffer: OverlongBuffer): number {
  const excess = length - (max - buffer.len);
  return excess > 0 && buffer.penalty_factor > 0
    ? (-excess / buffer.len) * buffer.penalty_factor
    : 0;
}

/** verl's `DAPORewardManager`: decodes, scores, and adds the overlong penalty. */
export class DapoRewardManager {
  private readonly penalty: ((length: number) => number) | undefined;

  constructor(private readonly options: DapoRewardManagerOptions) {
    const { overlong_buffer: buffer, max_resp_len: max } = options;
    if (!buffer?.enable) return;
    if (!(buffer.len > 0)) throw new RangeError('overlong_buffer.len must be above 0.');
    if (typeof max !== 'number' || max < buffer.len) {
      throw new RangeError(`max_resp_len must be at least overlong_buffer.len (${buffer.len}).`);
    }
    this.penalty = (length) => overlongPenalty(length, max, buffer);
  }

  compute(batch: RewardBatch): RewardResult {
    const { responses } = batch;
    checkShapes(responses, { responses: responses.values, rm_scores: batch.rm_scores });
    if (batch.rm_scores) {
      const given = Object.entries(batch.reward_extra_info ?? {});
      return {
        reward_tensor: Float64Array.from(batch.rm_scores),
        reward_extra_info: Object.fromEntries(given.map(([key, list]) => [key, [...list]])),
        rollouts: [],
      };
    }
    if ([batch.data_source, batch.ground_truth].some((c) => c.length !== rowCount(responses))) {
      throw new RangeError('data_source and ground_truth need one entry a response.');
    }

    const reward_tensor = new Float64Array(tokenCount(responses));
    const extra = new Map<string, unknown[]>();
    const printed = new Map<string, number>();
    const rollouts = batch.data_source.map((source, row) => {
      const start = responses.offsets[row];
      const end = responses.offsets[row + 1];
      const length = countedInRow(responses, row);
      const { rollout, info } = this.scoreRow(batch, row, length);
      // As in verl, an empty padded row keeps its reward in the last column.
      if (end > start) reward_tensor[length > 0 ? start + length - 1 : end - 1] = rollout.reward;

      for (const [key, value] of Object.entries(info)) {
        if (!extra.get(key)?.push(value)) extra.set(key, [value]);
      }
      const shown = printed.get(source) ?? 0;
      if (shown < (this.options.num_examine ?? 0)) {
        printed.set(source, shown + 1);
        this.examine(batch, row, rollout, info);
      }
      return rollout;
    });
    return { reward_tensor, reward_extra_info: Object.fromEntries(extra), rollouts };
  }

  private scoreRow(
    batch: RewardBatch,
    row: number,
    length: number,
  ): { rollout: ScoredRollout; info: Record<string, unknown> } {
    const { tokenizer, compute_score = builtInScorer, overlong_buffer } = this.options;
    const start = batch.responses.offsets[row];
    let response = tokenizer.decode(
      Array.from({ length }, (_, t) => batch.responses.values[start + t]),
    );
    if (tokenizer.eos_token && response.endsWith(tokenizer.eos_token)) {
      response = response.slice(0, -tokenizer.eos_token.length);
    }

    const result = compute_score({
      data_source: batch.data_source[row],
      solution_str: response,
      ground_truth: batch.ground_truth[row],
      extra_info: batch.extra_info?.[row],
    });
    const info: Record<string, unknown> =
      typeof result === 'number' ? { acc: result } : { ...result };
    const score = typeof result === 'number' ? result : info.score;
    if (typeof score !== 'number') {
      throw new TypeError(`The scorer gave neither a number nor a numeric "score" for row ${row}.`);
    }

    const overlong_reward = this.penalty?.(length) ?? 0;
    if (this.penalty && overlong_buffer?.log) {
      info.overlong_reward = overlong_reward;
      info.overlong = overlong_reward < 0;
    }
    return { rollout: { response, score, overlong_reward, reward: score + overlong_reward }, info };
  }

  private examine(
    { prompts, ground_truth }: RewardBatch,
    row: number,
    { response, score }: ScoredRollout,
    info: Record<string, unknown>,
  ): void {
    const { tokenizer, print = console.log } = this.options;
    const fields: Record<string, unknown> = {};
    if (prompts) {
      const ids: number[] = [];
      for (let t = prompts.offsets[row]; t < prompts.offsets[row + 1]; t++) {
        if (counts(prompts, t)) ids.push(prompts.values[t]);
      }
      fields.prompt = tokenizer.decode(ids);
    }
    Object.assign(fields, { response, ground_truth: ground_truth[row], score }, info);
    const lines = Object.entries(fields).map(([key, value]) => `[${key}] ${String(value)}`);
    print(lines.join('\n'));
  }
}
