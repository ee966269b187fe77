// The models that a config names.
import type { RunConfig } from '../config/schema';
import type { VocabularyData } from '../runs/folder/vocabulary';
import { fileError } from '../runs/io/errors';
import type { Installation } from './installation';
import { hasHead, readModel, withHeads, type Model } from './model/model';

export const vocabularyOf = ({ tokenizer, config }: Model): VocabularyData =>
  tokenizer.vocabulary(config.vocab_size);

export function sameTokens(a: readonly Uint8Array[], b: readonly Uint8Array[]): boolean {
  return a.length === b.length && a.every((bytes, id) => Buffer.compare(bytes, b[id]) === 0);
}

/** The model that a run starts from, without any value head. */
export function readReference({ model: path, data }: RunConfig, installation: Installation): Model {
  const folder = path ?? installation.warmStart(data.task);
  const model = readModel(folder);
  if (hasHead(model, 'language')) return withHeads(model, 'language');
  throw fileError(
    folder,
    hasHead(model, 'score')
      ? 'this is a reward model, which cannot write. Name it in reward_model.model.path'
      : 'this model has no lm_head.weight',
  );
}

export function readRewardModel(
  { reward_model, data }: RunConfig,
  installation: Installation,
  policy: Model,
): Model {
  const folder = reward_model.model.path ?? installation.rewardModel(data.task);
  const model = readModel(folder);
  if (!hasHead(model, 'score'))
    throw fileError(folder, 'this is not a reward model. Train one with the reward-model preset');
  if (
    !sameTokens(vocabularyOf(model).bytes, vocabularyOf(policy).bytes) ||
    model.config.n_positions < policy.config.n_positions
  ) {
    throw fileError(
      folder,
      "this reward model's vocabulary or length is not that of the model in training",
    );
  }
  return withHeads(model, 'score');
}
