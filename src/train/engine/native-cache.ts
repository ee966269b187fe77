import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeJson } from '../../platform/atomic';
import { cacheFolder } from '../../platform/cache-folder';
import { asString, readJsonObject } from '../../platform/json';

/** The addon must be built from the same release as the JavaScript that is bundled. */
export const TFJS_NODE_VERSION = '4.22.0';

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
