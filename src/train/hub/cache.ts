// Hugging Face's standard cache, which `transformers` and the `hf` command share.

import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isModelId } from '../../config/paths';
import { expandHome } from '../../platform/files';
import { weightPaths } from '../model/weight-files';

export interface ModelId {
  /** `owner/name` */
  readonly repository: string;
  readonly revision: string;
}

export const isCommit = (text: string): boolean => /^[0-9a-f]{40}$/.test(text);

export function parseModelId(text: string): ModelId | undefined {
  const match = /^(\w[\w.-]*(?:\/\w[\w.-]*)?)(?:@(\w[\w.-]*))?$/.exec(text);
  return match ? { repository: match[1], revision: match.at(2) ?? 'main' } : undefined;
}

/** What an anchored config's `model` names, unless that is a path or a built-in model. */
export const configuredId = (model: unknown): ModelId | undefined =>
  typeof model === 'string' && isModelId(model) ? parseModelId(model) : undefined;

/** The first of these that is set, with `~` as the home folder. */
export function pathVariable(...names: string[]): string | undefined {
  const value = names.map((name) => process.env[name]).find(Boolean);
  return value && expandHome(value);
}

/** As huggingface_hub reads a switch: the first of these variables that is set decides. */
export const isSwitchedOn = (...names: string[]): boolean =>
  /^(1|on|yes|true)$/i.test(names.map((name) => process.env[name]).find(Boolean) ?? '');

export const hubHome = (): string =>
  pathVariable('HF_HOME') ??
  join(pathVariable('XDG_CACHE_HOME') ?? join(homedir(), '.cache'), 'huggingface');

export const hubCache = (): string =>
  pathVariable('HF_HUB_CACHE', 'HUGGINGFACE_HUB_CACHE') ?? join(hubHome(), 'hub');

export const hubEndpoint = (): string =>
  (pathVariable('HF_ENDPOINT') ?? 'https://huggingface.co').replace(/\/+$/, '');

export const repositoryFolder = ({ repository }: ModelId): string =>
  join(hubCache(), `models--${repository.replace('/', '--')}`);

/** Undefined unless all that training needs is there. It does not ask whether there is a newer revision. */
export function cachedModel(id: ModelId): { folder: string; commit: string } | undefined {
  const reference = join(repositoryFolder(id), 'refs', id.revision);
  const commit = existsSync(reference) ? readFileSync(reference, 'utf8').trim() : id.revision;
  const folder = join(repositoryFolder(id), 'snapshots', commit);
  const weights = isCommit(commit) ? weightPaths(folder) : undefined;
  const needed = weights && [
    ...weights,
    join(folder, 'config.json'),
    join(folder, 'tokenizer.json'),
  ];
  return needed?.every((path) => existsSync(path)) ? { folder, commit } : undefined;
}

/** The editor sets it to `off` for its trainers, since it asks before any download. */
export const DOWNLOADS_VARIABLE = 'ROLLSCOPE_DOWNLOADS';

/** The editor sets it to VS Code's `http.proxy`. Unlike `https_proxy`, it leaves the user's own code alone. */
export const PROXY_VARIABLE = 'ROLLSCOPE_PROXY';
