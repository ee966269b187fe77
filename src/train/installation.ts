import { join } from 'node:path';

/** The files that ship with Rollscope, wherever it is installed. */
export interface Installation {
  readonly cli: string;
  readonly heartbeatThread: string;
  readonly wasmFolder: string;
  readonly addonSources: string;
  readonly warmStart: string;
}

/** `root` holds package.json. */
export function installationAt(root: string): Installation {
  return {
    cli: join(root, 'dist', 'cli.js'),
    heartbeatThread: join(root, 'dist', 'heartbeat-thread.js'),
    wasmFolder: join(root, 'dist', 'wasm'),
    addonSources: join(root, 'dist', 'addon'),
    warmStart: join(root, 'media', 'warm-start'),
  };
}
