import type { RunConfig } from '../config/schema';
import { chunks } from '../rl/chunks';
import { ragged } from '../rl/ragged';
import type { Random } from '../rl/random';
import { DapoRewardManager } from '../rl/reward-manager';
import type { Score } from '../rl/scorers';
import type { LengthLimits, RolloutTokens } from '../run/step';
import type { RolloutRecord } from '../store/step-encoder';
import type { Problem } from './data/problem';
import type { Setting } from './method';
import type { StepMetrics } from './metrics';
import type { Model } from './model/model';
import type { Sequence } from './model/passes';
import { sampleResponses } from './model/sampler';
import { promptId } from './tasks/task';

/** A rollout as its step file will hold it, so that what trains is what is shown. `S` are the signals that it surely has. */
export interface Recorded<S extends string> extends RolloutRecord {
  readonly promptIds: readonly number[];
  readonly tokens: RolloutTokens & { readonly signals: Readonly<Record<S, Float32Array>> };
}

export interface ScoredSample extends Recorded<'reward' | 'old_log_prob' | 'entropy'> {
  readonly score: number;
  readonly overlong_reward: number;
  readonly reward: number;
  /** As the reward has it. `correct` may come from the task instead. */
  readonly acc: number | undefined;
  readonly metrics: StepMetrics;
}

export const sequenceOf = ({ promptIds, tokens }: Recorded<never>): Sequence => ({
  prompt: promptIds,
  response: tokens.ids,
});

export function withSignals<
  R extends Recorded<never>,
  S extends Record<string, Float32Array | undefined>,
>(rollout: R, signals: S): R & { readonly tokens: { readonly signals: S } } {
  return {
    ...rollout,
    tokens: { ...rollout.tokens, signals: { ...rollout.tokens.signals, ...signals } },
  };
}

/** The zone is measured with the penalty off too, so that the two can be compared. */
export function lengthLimits({ data, reward_model }: RunConfig): LengthLimits {
  const cap = data.max_response_length;
  const { len, enable } = reward_model.overlong_buffer;
  return { cap, penaltyAfter: Math.max(cap - len, 0), penaltyOff: !enable };
}

export interface GenerationRequest {
  readonly model: Model;
  readonly step: number;
  readonly problems: readonly Problem[];
  /** Responses to each problem. */
  readonly n: number;
  /** The first group's number within the step. */
  readonly firstGroup: number;
  readonly random: Random;
  /** Whether to log `num_examine` scored samples. */
  readonly examine?: boolean;
}

/** Samples and scores a group for each problem. */
export async function generateGroups(
  { config, judge, log }: Setting,
  { model, step, problems, n, firstGroup, random, examine }: GenerationRequest,
): Promise<ScoredSample[][]> {
  const { temperature, top_p: topP } = config.rollout;
  const maxLength = config.data.max_response_length;
  const prompts = problems.map(({ promptIds }) => promptIds);
  const samples = sampleResponses(model, prompts, { n, maxLength, temperature, topP }, random);
  const asked = samples.map((_, row) => problems[Math.floor(row / n)]);
  const judgements = await judge.judge(
    samples.map(({ ids }, row) => ({
      problem: asked[row],
      ids,
      text: model.tokenizer.decode(ids),
    })),
    step,
  );

  const responses = ragged(samples.map((sample) => sample.ids));
  const rewards = new DapoRewardManager({
    tokenizer: model.tokenizer,
    // Scoring waits on other processes, so it is done first, and handed over as the extra info.
    compute_score: ({ extra_info }) => extra_info as Score,
    max_resp_len: maxLength,
    overlong_buffer: { ...config.reward_model.overlong_buffer, log: true },
    num_examine: examine ? config.reward_model.num_examine : 0,
    print: log,
  }).compute({
    responses,
    prompts: ragged(asked.map(({ promptIds }) => promptIds)),
    data_source: asked.map(({ data_source = '' }) => data_source),
    ground_truth: asked.map(({ ground_truth: truth }) =>
      typeof truth === 'string' ? truth : JSON.stringify(truth ?? null),
    ),
    extra_info: judgements.map(({ score, correct, reward_info }) => ({
      ...(correct !== undefined && { acc: correct }),
      ...reward_info,
      score,
    })),
  });

  const { penaltyAfter = Infinity } = lengthLimits(config);
  const scored = samples.map((sample, row): ScoredSample => {
    const { prompt, promptIds, prompt_ids, prompt_turns, ground_truth, data_source, extra_info } =
      asked[row];
    const { prefixScores, ...judgement } = judgements[row];
    const signals = {
      reward: Float32Array.from(
        rewards.reward_tensor.subarray(responses.offsets[row], responses.offsets[row + 1]),
      ),
      old_log_prob: Float32Array.from(sample.logProbs),
      rollout_log_prob: topP < 1 ? Float32Array.from(sample.samplerLogProbs) : undefined,
      entropy: Float32Array.from(sample.entropies),
      prefix_score: prefixScores,
    };
    return {
      prompt,
      promptIds,
      prompt_ids,
      prompt_turns,
      ground_truth,
      data_source,
      extra_info,
      ...judgement,
      ...rewards.rollouts[row],
      prompt_id: promptId(prompt),
      group: String(firstGroup + Math.floor(row / n)),
      overlong: sample.ids.length > penaltyAfter,
      truncated: !model.endIds.includes(sample.ids[sample.ids.length - 1]),
      tokens: { ids: Int32Array.from(sample.ids), signals },
    };
  });
  return chunks(scored, n);
}
