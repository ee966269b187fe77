// Brings what training needs of a model into the cache: small files first, and weights only for one that can be trained.

import { existsSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { writeAtomically } from '../../platform/atomic';
import { atPath, fileError, InputError } from '../../platform/errors';
import { readJsonObject } from '../../platform/json';
import { architectureOf, type Architecture } from '../model/architecture';
import { NO_TOKENIZER, OPTIONAL_TOKENIZER_FILES, TOKENIZER_FILE } from '../model/tokenizer-files';
import { ONLY_PICKLES, shardsIn, WEIGHTS_FILE, WEIGHTS_INDEX } from '../model/weight-files';
import { fetchBlob } from './blob';
import {
  cachedModel,
  DOWNLOADS_VARIABLE,
  hubEndpoint,
  isCommit,
  isSwitchedOn,
  repositoryFolder,
  type ModelId,
} from './cache';
import { describeFile, type RemoteFile } from './requests';

export interface Downloading {
  /** Throws if the model is not worth fetching. */
  readonly check: (architecture: Architecture) => void;
  /** In bytes of the weights. */
  readonly onProgress: (done: number, total: number) => void;
}

function link(blob: string, path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  rmSync(path, { force: true });
  try {
    symlinkSync(relative(dirname(path), blob), path);
  } catch {
    // Windows allows links only in developer mode.
    if (!existsSync(path)) renameSync(blob, path);
  }
}

/** `id` names a commit. Returns the file's path in its snapshot. */
async function fetchInto(
  id: ModelId,
  file: RemoteFile,
  onBytes: (received: number) => void = () => undefined,
): Promise<string> {
  const root = repositoryFolder(id);
  const path = join(root, 'snapshots', id.revision, file.name);
  if (existsSync(path)) return path;
  const blob = await fetchBlob(id.repository, file, join(root, 'blobs'), onBytes);
  atPath(path, () => link(blob, path));
  return path;
}

const isOffline = (): boolean => isSwitchedOn('HF_HUB_OFFLINE', 'TRANSFORMERS_OFFLINE');

/** The files that a model need not have, which another program's download may have left out. `id` names a commit. */
export async function completeModel(id: ModelId): Promise<void> {
  for (const name of isOffline() ? [] : [...OPTIONAL_TOKENIZER_FILES, 'generation_config.json']) {
    const [path, absence] = ['snapshots', '.no_exist'].map((kind) =>
      join(repositoryFolder(id), kind, id.revision, name),
    );
    if (existsSync(path) || existsSync(absence)) continue;
    const file = await describeFile(id, name);
    if (file) {
      await fetchInto(id, file);
    } else {
      atPath(absence, () => mkdirSync(dirname(absence), { recursive: true }));
      writeAtomically(absence, '');
    }
  }
}

function checkAllowed({ repository }: ModelId): void {
  if (isOffline()) {
    const variable = process.env.HF_HUB_OFFLINE ? 'HF_HUB_OFFLINE' : 'TRANSFORMERS_OFFLINE';
    throw fileError(repository, `it is not in the cache, and ${variable} is set`);
  }
  if (process.env[DOWNLOADS_VARIABLE] === 'off')
    throw fileError(
      repository,
      'it is not in the cache. Start Run on a config that names it offers to download it',
    );
}

/** Returns the commit. It uses the network only if the cache lacks something. */
export async function downloadModel(
  wanted: ModelId,
  { check, onProgress }: Downloading,
): Promise<string> {
  const cached = cachedModel(wanted);
  if (cached) return cached.commit;
  checkAllowed(wanted);
  const { repository } = wanted;
  const config = await describeFile(wanted, 'config.json');
  if (!config)
    throw new InputError(
      `${repository}: there is no such folder, and ${hubEndpoint()} has no such model with a config.json.`,
    );
  const id = { repository, revision: config.commit };
  const root = repositoryFolder(id);
  const needed = async (name: string, otherwise = `it has no ${name}`): Promise<RemoteFile> => {
    const file = await describeFile(id, name);
    if (!file) throw fileError(repository, otherwise);
    return file;
  };

  check(architectureOf(readJsonObject(await fetchInto(id, config)), repository));
  const whole = await describeFile(id, WEIGHTS_FILE);
  const index = whole ? undefined : await describeFile(id, WEIGHTS_INDEX);
  if (!whole && !index) {
    const pickles = await Promise.all(
      ['', '.index.json'].map((end) => describeFile(id, `pytorch_model.bin${end}`)),
    );
    throw fileError(repository, pickles.some(Boolean) ? ONLY_PICKLES : `it has no ${WEIGHTS_FILE}`);
  }
  const tokenizer = await needed(TOKENIZER_FILE, NO_TOKENIZER);
  await completeModel(id);
  await fetchInto(id, tokenizer);

  const shards = index ? shardsIn(await fetchInto(id, index)) : [];
  const weights = whole ? [whole] : await Promise.all(shards.map((name) => needed(name)));
  const total = weights.reduce((sum, { size }) => sum + size, 0);
  let done = 0;
  for (const file of weights) {
    await fetchInto(id, file, (received) => {
      onProgress(done + received, total);
    });
    done += file.size;
  }
  if (!isCommit(wanted.revision)) {
    atPath(root, () => mkdirSync(join(root, 'refs'), { recursive: true }));
    writeAtomically(join(root, 'refs', wanted.revision), config.commit);
  }
  return config.commit;
}
