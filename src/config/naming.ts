import type { CommandConfig } from './command';
import { CONFIG_SUFFIX } from './document';
import type { RunConfig } from './schema';

/** The config's `name`, or its file's, or the preset and the task. */
export function defaultRunName(
  config: RunConfig | CommandConfig,
  configPath: string | undefined,
): string {
  const file = configPath?.split(/[\\/]/).at(-1);
  const stem = file?.endsWith(CONFIG_SUFFIX) ? file.slice(0, -CONFIG_SUFFIX.length) : file;
  const last = 'command' in config ? 'run' : `${config.preset}-${config.data.task}`;
  return config.name ?? (stem?.length ? stem : last);
}
