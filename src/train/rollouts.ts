import type { RunConfig } from '../config/schema';
import { ragged } from '../rl/ragged';
import type { Random } from '../rl/random';
import { DapoRewardManager } from '../rl/reward-manager';
import type { RolloutRecord } from '../runs/folder/step-encoder';
import type { LengthLimits, UnusedReason } from '../runs/step';
import type { Model } from './model/model';
import { sampleResponses } from './model/sampler';
import { promptId, type Problem } from './tasks/task';

/** A sampled and scored response. Its token arrays are float32, exactly as the step file has them. */
export interface ScoredSample extends Problem {
  readonly group: string;
  readonly promptIds: readonly number[];
  readonly response: string;
  readonly ids: Int32Array;
  readonly tokenRewards: Float32Array;
  readonly oldLogProbs: Float32Array;
  /** Only where the sampler differs from the policy. */
  readonly samplerLogProbs: Float32Array | undefined;
  readonly entropies: Float32Array;
  readonly score: number;
  readonly overlong_reward: number;
  readonly reward: number;
  readonly correct: boolean;
  readonly overlong: boolean;
  readonly truncated: boolean;
}

export interface TrainingRollout extends ScoredSample {
  readonly advantage: number;
  readonly unused: UnusedReason | null;
}

/** The zone is measured with the penalty off too, so that the two can be compared. */
export function lengthLimits({ data, reward_model }: RunConfig): LengthLimits {
  const cap = data.max_response_length;
  return { cap, penaltyAfter: Math.max(cap - reward_model.overlong_buffer.len, 0) };
}

export interface GenerationRequest {
  readonly problems: readonly Problem[];
  /** Responses to each problem. */
  readonly n: number;
  /** The first group's number within the step. */
  readonly firstGroup: number;
  readonly random: Random;
  /** Gets `num_examine` scored samples. */
  readonly examine?: ((text: string) => void) | undefined;
}

/** Samples and scores a group for each problem. */
export function generateGroups(
  model: Model,
  config: RunConfig,
  { problems, n, firstGroup, random, examine }: GenerationRequest,
): ScoredSample[][] {
  const { temperature, top_p: topP } = config.rollout;
  const maxLength = config.data.max_response_length;
  const prompts = problems.map((problem) => model.tokenizer.encode(problem.prompt));
  const samples = sampleResponses(model, prompts, { n, maxLength, temperature, topP }, random);
  const groupOf = (row: number): number => Math.floor(row / n);

  const responses = ragged(samples.map((sample) => sample.ids));
  const rewards = new DapoRewardManager({
    tokenizer: model.tokenizer,
    max_resp_len: maxLength,
    overlong_buffer: { ...config.reward_model.overlong_buffer, log: true },
    num_examine: examine ? config.reward_model.num_examine : 0,
    print: examine,
  }).compute({
    responses,
    prompts: ragged(samples.map((_, row) => prompts[groupOf(row)])),
    data_source: samples.map((_, row) => problems[groupOf(row)].data_source),
    ground_truth: samples.map((_, row) => problems[groupOf(row)].ground_truth),
  });

  const { penaltyAfter = Infinity } = lengthLimits(config);
  const scored = samples.map((sample, row): ScoredSample => {
    const { prompt, ground_truth, data_source } = problems[groupOf(row)];
    const [start, end] = [responses.offsets[row], responses.offsets[row + 1]];
    return {
      prompt,
      ground_truth,
      data_source,
      ...rewards.rollouts[row],
      group: String(firstGroup + groupOf(row)),
      promptIds: prompts[groupOf(row)],
      ids: Int32Array.from(sample.ids),
      tokenRewards: Float32Array.from(rewards.reward_tensor.subarray(start, end)),
      oldLogProbs: Float32Array.from(sample.logProbs),
      samplerLogProbs: topP < 1 ? Float32Array.from(sample.samplerLogProbs) : undefined,
      entropies: Float32Array.from(sample.entropies),
      correct: Number(rewards.reward_extra_info.acc[row]) > 0,
      overlong: sample.ids.length > penaltyAfter,
      truncated: sample.ids.at(-1) !== model.config.eos_token_id,
    };
  });
  return problems.map((_, group) => scored.slice(group * n, (group + 1) * n));
}

export function tokenAdvantages(rollout: TrainingRollout): Float32Array {
  return new Float32Array(rollout.ids.length).fill(rollout.advantage);
}

export function toRecord(rollout: ScoredSample | TrainingRollout): RolloutRecord {
  const signals = {
    reward: rollout.tokenRewards,
    old_log_prob: rollout.oldLogProbs,
    rollout_log_prob: rollout.samplerLogProbs,
    entropy: rollout.entropies,
    advantage: 'advantage' in rollout ? tokenAdvantages(rollout) : undefined,
  };
  return { ...rollout, prompt_id: promptId(rollout.prompt), tokens: { ids: rollout.ids, signals } };
}
