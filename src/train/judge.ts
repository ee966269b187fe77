// A response's score: the weighted sum of the user's functions, a reward model and the built-in scorer.
import type { RunConfig } from '../config/schema';
import type { RewardSample, TrainerState } from '../rewards/messages';
import { RewardHosts, type Verdict, type Verdicts } from '../rewards/reward-functions';
import { builtInScorer, hasBuiltInScorer } from '../rl/scorers';
import { fileError } from '../runs/io/errors';
import type { JsonObject } from '../runs/io/json';
import type { Problem } from './data/problem';
import type { Installation } from './installation';
import { meanFigures, type StepMetrics } from './metrics';
import type { Model } from './model/model';
import { evaluateSequences } from './model/passes';
import { readRewardModel } from './models';

export interface Response {
  readonly problem: Problem;
  readonly ids: readonly number[];
  readonly text: string;
}

export interface Judgement {
  readonly score: number;
  /** Weighted, so that they sum to the score. Absent where there is only one. */
  readonly reward_parts: Record<string, number> | undefined;
  readonly reward_info: JsonObject | undefined;
  /** The `acc` that a part gave. */
  readonly acc: boolean | undefined;
  /** That, or else the task's own verdict, whatever the reward. */
  readonly correct: boolean | undefined;
  /** [tokens] What the reward model would give if the response ended at each token. */
  readonly prefixScores: Float32Array | undefined;
  /** Its own values for the curves of parts and of other returned numbers. */
  readonly figures: StepMetrics;
}

interface PartVerdict extends Verdict {
  readonly prefixScores?: Float32Array;
}

interface PartVerdicts extends Partial<Verdicts> {
  readonly verdicts: readonly PartVerdict[];
}

interface Part {
  readonly name: string;
  readonly weight: number;
  readonly kind: 'built-in' | 'learned' | 'function';
  readonly score: (
    responses: readonly Response[],
    state: TrainerState,
  ) => Promise<PartVerdicts> | PartVerdicts;
}

function builtInVerdict({ problem, text }: Response): Verdict {
  const result = builtInScorer({
    data_source: problem.data_source ?? '',
    solution_str: text,
    ground_truth: String(problem.ground_truth),
  });
  const score = typeof result === 'number' ? result : result.score;
  return { score, info: { acc: score > 0 } };
}

const builtInPart = (weight: number): Part => ({
  name: 'built_in',
  kind: 'built-in',
  weight,
  score: (responses) => ({ verdicts: responses.map(builtInVerdict) }),
});

const learnedPart = (model: Model): Part => ({
  name: 'reward_model',
  kind: 'learned',
  weight: 1,
  score(responses) {
    const sequences = responses.map(({ problem, ids }) => ({
      prompt: problem.promptIds,
      response: ids,
    }));
    const outputs = evaluateSequences(model, sequences, 1);
    return {
      verdicts: outputs.map(({ scalar }) => ({
        score: scalar[scalar.length - 1],
        info: {},
        prefixScores: scalar,
      })),
    };
  },
});

const sampleOf = ({ problem, ids, text }: Response): RewardSample => ({
  data_source: problem.data_source ?? null,
  solution_str: text,
  ground_truth: problem.ground_truth ?? null,
  extra_info: problem.extra_info ?? {},
  prompt: problem.messages ?? problem.prompt,
  completion_ids: ids,
  columns: problem.columns,
});

export class Judge {
  /** What reward functions are told. */
  totalSteps = 0;
  private readonly parts: Part[] = [];
  private readonly hosts: RewardHosts;

  constructor(
    private readonly config: RunConfig,
    private readonly installation: Installation,
    print: (line: string) => void,
  ) {
    this.hosts = new RewardHosts({
      scripts: installation.rewardHosts,
      timeout: config.reward_model.timeout,
      print,
    });
  }

  /** Whether the reward is anything but the built-in scorer's. */
  get isCustom(): boolean {
    return this.parts.some(({ kind }) => kind !== 'built-in');
  }

  async load(policy: Model): Promise<void> {
    const { custom_reward_function: main, reward_model } = this.config;
    if (reward_model.enable)
      this.add(learnedPart(readRewardModel(this.config, this.installation, policy)));
    for (const { path, weight, ...rest } of [
      ...(main.path === null ? [] : [{ ...main, weight: 1 }]),
      ...reward_model.parts,
    ]) {
      const own = path === null ? undefined : await this.hosts.load({ path, ...rest });
      this.add(
        own
          ? {
              name: own.name,
              kind: 'function',
              weight,
              score: (responses, state) => own.score(responses.map(sampleOf), state),
            }
          : builtInPart(weight),
      );
    }
    if (this.parts.length === 0) this.add(builtInPart(1));
  }

  close(): void {
    this.hosts.close();
  }

  /** Throws if the built-in scorer is in use, and could not score this row. */
  check({ place, data_source, ground_truth }: Problem): void {
    if (!this.parts.some(({ kind }) => kind === 'built-in')) return;
    if (data_source === undefined || !hasBuiltInScorer(data_source)) {
      const fault =
        data_source === undefined
          ? 'the row has no "data_source" to choose a scorer by'
          : `no built-in scorer has the data_source "${data_source}"`;
      throw fileError(
        place,
        `${fault}. Use gsm8k, math or math_dapo, or set custom_reward_function.path`,
      );
    }
    if (!['string', 'number'].includes(typeof ground_truth)) {
      throw fileError(
        place,
        'the built-in scorer needs text or a number in reward_model.ground_truth, ground_truth, answer or solution',
      );
    }
  }

  async judge(responses: readonly Response[], step: number): Promise<Judgement[]> {
    const results: PartVerdicts[] = [];
    for (const part of this.parts)
      results.push(await part.score(responses, { global_step: step, max_steps: this.totalSteps }));
    const logged = meanFigures(
      results.flatMap(({ metrics = [] }) =>
        metrics.map(([name, value]) => ({ [`reward_extra/${name}`]: value })),
      ),
    );
    return responses.map((response, i) =>
      this.combine(
        response,
        results.map(({ verdicts }) => verdicts[i]),
        logged,
      ),
    );
  }

  /** Two functions of one name are told apart by a number. */
  private add(part: Part): void {
    let name = part.name;
    for (let copy = 2; this.parts.some((other) => other.name === name); copy++)
      name = `${part.name}_${copy}`;
    this.parts.push({ ...part, name });
  }

  private combine(
    response: Response,
    verdicts: readonly PartVerdict[],
    logged: StepMetrics,
  ): Judgement {
    const several = this.parts.length > 1;
    const figures = { ...logged };
    const weighted = new Map<string, number>();
    const info = new Map<string, unknown>();
    this.parts.forEach(({ name, weight, kind }, i) => {
      const { score, info: returned } = verdicts[i];
      if (score === null) return;
      weighted.set(name, weight * score);
      if (kind === 'learned') figures['reward/learned'] = score;
      else if (several) figures[`rewards/${name}/mean`] = score;
      for (const [key, value] of kind === 'function' ? Object.entries(returned) : []) {
        const label = info.has(key) ? `${name}/${key}` : key;
        info.set(label, value);
        if (typeof value === 'number' || typeof value === 'boolean')
          figures[`reward_extra/${label}`] = Number(value);
      }
    });
    const given = verdicts
      .map((verdict) => verdict.info.acc)
      .find((value) => typeof value === 'number' || typeof value === 'boolean');
    const acc = given === undefined ? undefined : Number(given) >= 1;
    const ownTask = this.config.data.train_files === null;
    return {
      score: [...weighted.values()].reduce((a, b) => a + b, 0),
      reward_parts: several ? Object.fromEntries(weighted) : undefined,
      reward_info: info.size > 0 ? Object.fromEntries(info) : undefined,
      acc,
      correct: acc ?? (ownTask ? builtInVerdict(response).info.acc === true : undefined),
      prefixScores: verdicts.find((verdict) => verdict.prefixScores)?.prefixScores,
      figures,
    };
  }
}
