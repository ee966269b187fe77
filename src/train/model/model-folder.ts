// Hugging Face model folders, and PEFT's adapter folders.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomically, writeJson } from '../../platform/atomic';
import { fileError } from '../../platform/errors';
import { asString, isCount, readJsonObject, type JsonObject } from '../../platform/json';
import { cachedModel, parseModelId } from '../hub/cache';
import { architectureOf, MODEL_TYPES } from './architecture';
import {
  ADAPTER_CONFIG,
  ADAPTER_PREFIX,
  ADAPTER_WEIGHTS,
  adapterConfig,
  loraShapes,
  readAdapterConfig,
  type Base,
} from './lora';
import type { Model, StoredModel } from './model';
import { HEADS, tensorNames, type Head } from './tensor-names';
import { readTokenizer, TOKENIZER_FILE, writeTokenizer } from './tokenizer-files';
import { ONLY_PICKLES, WeightFiles, WEIGHTS_FILE } from './weight-files';

const CONFIG_FILE = 'config.json';
const GENERATION_FILE = 'generation_config.json';

const headsIn = (files: WeightFiles): Head[] =>
  (Object.keys(HEADS) as Head[]).filter((head) => files.has(HEADS[head]));

const adapterFiles = (folder: string): WeightFiles =>
  new WeightFiles([join(folder, ADAPTER_WEIGHTS)], (name) => [ADAPTER_PREFIX + name]);

/** A folder, or an id that is in the cache. */
function locate(name: string): { folder: string; base: Base } {
  const id = existsSync(name) ? undefined : parseModelId(name);
  if (!id) return { folder: name, base: { name } };
  const cached = cachedModel(id);
  if (!cached)
    throw fileError(
      name,
      `this model is not in the Hugging Face cache. Fetch it with "rollscope download ${name}"`,
    );
  return { folder: cached.folder, base: { name: id.repository, revision: cached.commit } };
}

function openWhole(folder: string, base: Base, tokenizerFolder = folder): StoredModel {
  const configPath = join(folder, CONFIG_FILE);
  const config = readJsonObject(configPath);
  const architecture = architectureOf(config, configPath);
  const weights = WeightFiles.inFolder(folder, tensorNames(architecture).root);
  const tokenizer = readTokenizer(tokenizerFolder);
  const generation = existsSync(join(folder, GENERATION_FILE))
    ? readJsonObject(join(folder, GENERATION_FILE))
    : undefined;
  const ends = [tokenizer.endId(), generation?.eos_token_id, config.eos_token_id].flat();
  const endIds = [...new Set(ends.filter(isCount))].filter((id) => id < architecture.vocabulary);
  if (endIds.length === 0)
    throw fileError(
      configPath,
      'it has no eos_token_id within its vocabulary, so no response could end',
    );
  if (tokenizer.size() > architecture.vocabulary)
    throw fileError(
      configPath,
      `its vocab_size is ${architecture.vocabulary}, and its tokenizer has ${tokenizer.size()} tokens`,
    );
  const stored = headsIn(weights);
  const heads =
    architecture.tied && !stored.includes('score')
      ? [...new Set(['language' as const, ...stored])]
      : stored;
  return { config, generation, architecture, tokenizer, endIds, heads, base, weights };
}

function openAdapter(folder: string): StoredModel {
  const { lora, base } = readAdapterConfig(join(folder, ADAPTER_CONFIG));
  if (!existsSync(join(folder, ADAPTER_WEIGHTS)) && existsSync(join(folder, 'adapter_model.bin')))
    throw fileError(folder, ONLY_PICKLES);
  const under = locate(
    base.revision && !existsSync(base.name) ? `${base.name}@${base.revision}` : base.name,
  );
  const stored = openWhole(
    under.folder,
    under.base,
    existsSync(join(folder, TOKENIZER_FILE)) ? folder : under.folder,
  );
  const adapter = adapterFiles(folder);
  const own = headsIn(adapter).filter((head) => head !== 'language');
  if (adapter.count() !== loraShapes(stored.architecture, lora).size + own.length)
    throw fileError(
      join(folder, ADAPTER_WEIGHTS),
      'it holds more or less than LoRA on every layer. Merge it into its base first',
    );
  return { ...stored, lora, adapter, heads: own.includes('score') ? own : ['language', ...own] };
}

/** Reads all but the weights. `name` is a folder, or a Hugging Face id that is in the cache. */
export function openModel(name: string): StoredModel {
  const { folder, base } = locate(name);
  const isAdapter =
    existsSync(join(folder, ADAPTER_CONFIG)) && !existsSync(join(folder, CONFIG_FILE));
  return isAdapter ? openAdapter(folder) : openWhole(folder, base);
}

/** Puts back what `writeModel` wrote of a model like this one. */
export function restoreModel(folder: string, { parameters, lora }: Model): void {
  parameters.read(lora ? adapterFiles(folder) : new WeightFiles([join(folder, WEIGHTS_FILE)]));
}

function wholeConfig({ config, heads }: Model, padding: number | undefined): JsonObject {
  // The weights are written in float32, whatever they were read in.
  const types = ['dtype', 'torch_dtype']
    .filter((key) => key in config)
    .map((key): [string, string] => [key, 'float32']);
  const title = MODEL_TYPES.get(asString(config.model_type) ?? '')?.title ?? '';
  return {
    ...config,
    ...Object.fromEntries(types),
    ...(heads.includes('score') && {
      architectures: [`${title}ForSequenceClassification`],
      id2label: { 0: 'score' },
      label2id: { score: 0 },
      pad_token_id: padding,
    }),
  };
}

export function writeModel(folder: string, model: Model): void {
  const { architecture, parameters, tokenizer, lora, base, generation } = model;
  const scores = model.heads.includes('score');
  // `transformers` reads a score at the last token that is not padding. That must be the end token,
  // so the padding becomes a control character.
  const padding = scores
    ? ['\0', '\x04']
        .flatMap((text) => tokenizer.encode(text).slice(-1))
        .find((id) => !model.endIds.includes(id))
    : undefined;
  writeTokenizer(folder, tokenizer, model.endIds[0], padding);
  if (lora) {
    writeJson(join(folder, ADAPTER_CONFIG), adapterConfig(architecture, lora, base, scores));
    writeAtomically(join(folder, ADAPTER_WEIGHTS), parameters.encode(ADAPTER_PREFIX));
    return;
  }
  writeJson(join(folder, CONFIG_FILE), wholeConfig(model, padding));
  if (generation) writeJson(join(folder, GENERATION_FILE), generation);
  writeAtomically(join(folder, WEIGHTS_FILE), parameters.encode());
}
