import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { writeJson } from '../../runs/io/atomic';
import { asString, readJsonObject } from '../../runs/io/json';

/** The addon must be built from the same release as the JavaScript that is bundled. */
export const TFJS_NODE_VERSION = '4.22.0';

/** Outside the installation, so that an update or a reinstall keeps what is in it. */
export function cacheFolder(): string {
  const { ROLLSCOPE_CACHE_DIR: chosen, XDG_CACHE_HOME: xdg, LOCALAPPDATA: windows } = process.env;
  if (chosen) return resolve(chosen);
  return join([xdg, windows].find(Boolean) ?? join(homedir(), '.cache'), 'rollscope');
}

export function nativeFolder(): string {
  return join(cacheFolder(), `native-${TFJS_NODE_VERSION}-${process.platform}-${process.arch}`);
}

const recordPath = (): string => join(nativeFolder(), 'engine.json');

/** The addon that set-up last built and saw working. */
export function installedAddon(): string | undefined {
  return existsSync(recordPath()) ? asString(readJsonObject(recordPath()).addon) : undefined;
}

export function recordAddon(addon: string, source: string): void {
  writeJson(recordPath(), { addon, source });
}

export const bestEngine = (): 'native' | 'wasm' =>
  installedAddon() === undefined ? 'wasm' : 'native';
