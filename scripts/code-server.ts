// code-server is VS Code served to a browser. It is what `npm start` falls back on, and what the
// tests run in.

import { spawn, type ChildProcess } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFolder } from '../src/platform/cache-folder';
import { describeError } from '../src/platform/errors';
import { findConda, findProgram, installFromCondaForge } from '../src/platform/programs';
import { run, VSIX } from './script';

/** The oldest that conda-forge has is 4.99.4. */
const VERSION = process.env.ROLLSCOPE_CODE_SERVER ?? '4.114.0';

/** A program and its first arguments. */
export type Command = readonly [string, ...string[]];

const prefix = (): string => join(cacheFolder(), `code-server-${VERSION}`);
const finishedMark = (): string => join(prefix(), 'rollscope-finished');

/** The copy from conda-forge. Its wrapper script needs an activated environment, and this does not. */
export function cachedCodeServer(): Command | undefined {
  const entry = join(prefix(), 'share', 'code-server', 'out', 'node', 'entry.js');
  return existsSync(finishedMark()) ? [join(prefix(), 'bin', 'node'), entry] : undefined;
}

/** The extensions that come with that copy. */
export const builtInExtensions = (): string =>
  join(prefix(), 'share', 'code-server', 'lib', 'vscode', 'extensions');

export function codeServerOnPath(): Command | undefined {
  const program = findProgram('code-server');
  return program === undefined ? undefined : [program];
}

/** The cached copy, installed first if that is needed and can be done. */
export async function codeServerFromCondaForge(): Promise<Command | undefined> {
  const conda = findConda();
  if (!cachedCodeServer() && conda) {
    console.log(`Installing code-server ${VERSION} from conda-forge, into ${prefix()}`);
    try {
      rmSync(prefix(), { recursive: true, force: true });
      await installFromCondaForge(conda, prefix(), `code-server=${VERSION}`);
      writeFileSync(finishedMark(), '');
    } catch (error) {
      console.error(describeError(error));
    }
  }
  return cachedCodeServer();
}

export interface ServerOptions {
  /** Holds its settings and extensions, apart from any that the user has. */
  readonly home: string;
  readonly settings: Readonly<Record<string, unknown>>;
  readonly args: readonly string[];
  readonly env: NodeJS.ProcessEnv;
}

function foldersIn(home: string): string[] {
  mkdirSync(join(home, 'data', 'User'), { recursive: true });
  writeFileSync(join(home, 'config.yaml'), 'cert: false\n');
  return [
    ...['--config', join(home, 'config.yaml')],
    ...['--user-data-dir', join(home, 'data')],
    ...['--extensions-dir', join(home, 'extensions')],
  ];
}

/** In a terminal of VS Code, the first variable would make it talk to that window instead. */
const onItsOwn = (env: NodeJS.ProcessEnv): NodeJS.ProcessEnv => ({
  ...env,
  VSCODE_IPC_HOOK_CLI: undefined,
  EXTENSIONS_GALLERY: '{}',
});

/** Installs the packaged VSIX. */
export function install([program, ...first]: Command, home: string, env: NodeJS.ProcessEnv): void {
  run(program, [...first, ...foldersIn(home), '--install-extension', VSIX, '--force'], {
    env: onItsOwn(env),
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}

/** Serves on a free loopback port. */
export function serve(
  [program, ...first]: Command,
  { home, settings, args, env }: ServerOptions,
): Promise<{ url: string; server: ChildProcess }> {
  const shared = [...first, ...foldersIn(home)];
  const settingsFile = join(home, 'data', 'User', 'settings.json');
  if (!existsSync(settingsFile)) writeFileSync(settingsFile, JSON.stringify(settings, null, 2));

  const quiet = [
    '--disable-telemetry',
    '--disable-update-check',
    '--disable-getting-started-override',
    '--disable-proxy',
  ];
  const server = spawn(program, [...shared, '--bind-addr', '127.0.0.1:0', ...quiet, ...args], {
    env: onItsOwn(env),
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  return new Promise((resolve, reject) => {
    let output = '';
    const watch = (chunk: Buffer): void => {
      output = (output + chunk.toString()).slice(-4000);
      const url = /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec(output)?.[1];
      if (url) resolve({ url, server });
    };
    server.stdout.on('data', watch);
    server.stderr.on('data', watch);
    server.on('error', reject);
    server.on('exit', () => reject(new Error(`code-server did not start:\n${output}`)));
  });
}
