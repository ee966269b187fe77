// The settings that name files.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { expandHome } from '../platform/files';
import { isSettings, type Settings } from '../platform/settings';
import type { SettingProblem } from './resolve';

const PATH_KEY =
  /^(model|data\.(train|val)_files(\.\d+)?|(actor\.policy_loss|custom_reward_function|reward_model\.(model|parts\.\d+)|replay)\.path|dpo\.save_dir)$/;

/** `owner/name`, and perhaps `@revision`. Once a config is anchored, no path looks like one. */
export const isModelId = (model: string): boolean =>
  /^\w[\w.-]*\/\w[\w.-]*(@\w[\w.-]*)?$/.test(model) && !model.endsWith('.jsonc');

/** A copy with each path put through `change`. `key` is dotted, with numbers for places in lists. */
export function mapPaths<S extends Settings>(
  settings: S,
  change: (path: string, key: string) => string,
): S {
  const visit = (value: unknown, parts: readonly string[]): unknown => {
    if (typeof value === 'string')
      return value !== '' && PATH_KEY.test(parts.join('.'))
        ? change(value, parts.join('.'))
        : value;
    if (Array.isArray(value)) return value.map((item, i) => visit(item, [...parts, String(i)]));
    return isSettings(value)
      ? Object.fromEntries(
          Object.entries(value).map(([name, item]) => [name, visit(item, [...parts, name])]),
        )
      : value;
  };
  return visit(settings, []) as S;
}

/** With each path made absolute, starting from `folder`. A model stays an id unless its owner is a folder there. */
export function anchored<S extends Settings>(settings: S, folder: string): S {
  return mapPaths(settings, (path, key) =>
    key === 'model' && isModelId(path) && !existsSync(resolve(folder, path.split('/')[0]))
      ? path
      : resolve(folder, expandHome(path)),
  );
}

/** The files and folders that a run reads, with their keys. */
export function inputPaths(settings: Settings): { key: string; path: string }[] {
  const found: { key: string; path: string }[] = [];
  mapPaths(settings, (path, key) => {
    if (key !== 'dpo.save_dir' && !(key === 'model' && isModelId(path))) found.push({ key, path });
    return path;
  });
  return found;
}

/** For settings whose paths are absolute. */
export function missingInputs(settings: Settings): SettingProblem[] {
  return inputPaths(settings)
    .filter(({ path }) => !existsSync(path))
    .map(({ key, path }) => ({
      keys: [key.split('.')],
      message: `${key} names ${path}, and there is no such file or folder.${key === 'model' ? ' A Hugging Face id is written owner/name, and is taken for a path if there is a folder named for its owner.' : ''}`,
      inSchema: false,
    }));
}
