// The models that a config names.
import { PRESETS } from '../config/presets';
import type { RunConfig } from '../config/schema';
import { fileError, InputError } from '../platform/errors';
import type { Installation } from '../platform/installation';
import { randomStream } from '../rl/random';
import type { VocabularyData } from '../store/vocabulary';
import type { MachineShare } from '../platform/machine';
import { allLinears, isTarget, type Lora } from './model/lora';
import { checkFits, isLarge } from './model/memory';
import {
  frozenModel,
  fullModel,
  loraModel,
  type Model,
  type ModelFacts,
  type StoredModel,
} from './model/model';
import { openModel } from './model/model-folder';
import type { Head } from './model/tensor-names';

const DEFAULT_RANK = 16;

export const vocabularyOf = ({ tokenizer, architecture }: ModelFacts): VocabularyData =>
  tokenizer.vocabulary(architecture.vocabulary);

export function sameTokens(a: readonly Uint8Array[], b: readonly Uint8Array[]): boolean {
  return a.length === b.length && a.every((bytes, id) => Buffer.compare(bytes, b[id]) === 0);
}

/** The model that a run starts from. Its weights are not read yet. */
export function openStart({ model, data }: RunConfig, installation: Installation): StoredModel {
  const name = model ?? installation.warmStart(data.task);
  const stored = openModel(name);
  if (stored.heads.includes('language')) return stored;
  throw fileError(
    name,
    stored.heads.includes('score')
      ? 'this is a reward model, which cannot write. Name it in reward_model.model.path'
      : 'this model has no lm_head.weight',
  );
}

/** Undefined where every weight is trained. A run that starts from an adapter goes on training it. */
export function loraFor(
  { architecture, lora: existing }: StoredModel,
  { lora }: RunConfig,
): Lora | undefined {
  const rank = lora.rank ?? existing?.rank ?? (isLarge(architecture) ? DEFAULT_RANK : 0);
  const linears = allLinears(architecture);
  const names = [...new Set(linears.map(({ name }) => name.slice(name.lastIndexOf('.') + 1)))];
  const alpha = lora.alpha ?? existing?.alpha ?? 2 * rank;
  const targets = lora.target_modules ?? existing?.targets ?? names;
  const differs =
    existing &&
    [rank, alpha, targets.toSorted()].join() !==
      [existing.rank, existing.alpha, existing.targets.toSorted()].join();
  if (differs)
    throw new InputError(
      `The model is a LoRA adapter of rank ${existing.rank}, which this run goes on training. Leave the lora settings out.`,
    );
  const unknown = lora.target_modules?.find(
    (target) => !linears.some((linear) => isTarget(linear, target)),
  );
  if (unknown !== undefined && rank > 0)
    throw new InputError(
      `lora.target_modules has "${unknown}", and this model's layers are ${names.join(', ')}.`,
    );
  return existing ?? (rank > 0 ? { rank, alpha, targets } : undefined);
}

/** Throws if a sequence of this many tokens would not fit in memory. */
export function checkLengthFits(
  {
    reference,
    config,
    machine,
  }: { reference: ModelFacts; config: RunConfig; machine: MachineShare },
  tokens: number,
): void {
  const room = { withLora: config.lora.rank !== 0, tokens, machine };
  checkFits(config.model ?? 'The model', reference.architecture, room);
}

/** The reference, and a policy that equals it. Under LoRA they share their frozen weights. */
export function startingModels(
  stored: StoredModel,
  config: RunConfig,
): { reference: Model; policy: Model } {
  const reference = frozenModel(
    stored,
    'language',
    config.actor.ppo_max_token_len_per_gpu ?? undefined,
  );
  const valued: Head[] =
    config.algorithm.adv_estimator === 'gae' ? ['language', 'value'] : ['language'];
  const heads: Head[] = PRESETS[config.preset].method === 'reward-model' ? ['score'] : valued;
  const lora = loraFor(stored, config);
  const policy = lora
    ? loraModel(reference, heads, lora, randomStream(config.seed, 'lora'))
    : fullModel(stored, heads);
  return { reference, policy: { ...policy, passTokens: reference.passTokens } };
}

export function readRewardModel(
  { reward_model, data, actor }: RunConfig,
  installation: Installation,
  policy: Model,
): Model {
  const folder = reward_model.model.path ?? installation.rewardModel(data.task);
  const stored = openModel(folder);
  if (!stored.heads.includes('score'))
    throw fileError(folder, 'this is not a reward model. Train one with the reward-model preset');
  if (
    !sameTokens(vocabularyOf(stored).bytes, vocabularyOf(policy).bytes) ||
    stored.architecture.positions < policy.architecture.positions
  ) {
    throw fileError(
      folder,
      "this reward model's vocabulary or length is not that of the model in training",
    );
  }
  return frozenModel(stored, 'score', actor.ppo_max_token_len_per_gpu ?? undefined);
}
