import { CONFIG_SUFFIX } from './document';
import type { RunConfig } from './schema';

/** The config's `name`, or its file's, or the preset and the task. */
export function defaultRunName(config: RunConfig, configPath: string | undefined): string {
  const file = configPath?.split(/[\\/]/).at(-1);
  const stem = file?.endsWith(CONFIG_SUFFIX) ? file.slice(0, -CONFIG_SUFFIX.length) : file;
  return config.name ?? (stem?.length ? stem : `${config.preset}-${config.data.task}`);
}
