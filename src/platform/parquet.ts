// One wrong byte in a Parquet file can make its decoder loop for ever or fill the memory. So it runs
// in a process of its own, with limits.

import { spawn, type ChildProcess } from 'node:child_process';
import { statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { nodeEnvironment } from './environment';
import { atPath, fileError } from './errors';
import type { JsonObject } from './json';

const IDLE_MS = 10_000;
const secondsFor = (bytes: number): number => 10 + Math.round((2 * bytes) / 2 ** 20);
/** Electron compresses its pointers, which caps its heap. */
const MAX_HEAP_GB = process.versions.electron ? 4 : Infinity;
/** In whole GB, so that one process serves all small files. */
const memoryFor = (bytes: number): number =>
  Math.min(1 + Math.floor((40 * bytes) / 2 ** 30), MAX_HEAP_GB);

/** Tests and scripts run this file unbundled. */
const DIST = basename(__dirname) === 'dist' ? __dirname : join(__dirname, '..', '..', 'dist');

export interface ParquetRequest {
  readonly path: string;
  /** The rows from `start` up to `end`. The default is all, with all their columns. */
  readonly start?: number;
  readonly end?: number;
  readonly columns?: string[] | undefined;
}

export interface ParquetTable {
  readonly names: string[];
  /** Of the whole file's rows. */
  readonly count: number;
  readonly rows: JsonObject[];
}

export type ParquetReply = { readonly table: ParquetTable } | { readonly error: string };

let host: { process: ChildProcess; gigabytes: number } | undefined;
let queue: Promise<unknown> = Promise.resolve();
let idle: NodeJS.Timeout | undefined;

function endHost(): void {
  host?.process.kill('SIGKILL');
  host = undefined;
}

function hostWith(gigabytes: number): ChildProcess {
  if (host?.process.connected && host.gigabytes === gigabytes) return host.process;
  endHost();
  const child = spawn(
    process.execPath,
    [`--max-old-space-size=${1024 * gigabytes}`, join(DIST, 'parquet-host.js')],
    {
      env: nodeEnvironment({ NODE_OPTIONS: undefined }),
      windowsHide: true,
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    },
  );
  child.unref();
  child.channel?.unref();
  host = { process: child, gigabytes };
  return child;
}

function ask(request: ParquetRequest): Promise<ParquetTable> {
  const { path } = request;
  const { size } = atPath(path, () => statSync(path));
  const seconds = secondsFor(size);
  const gigabytes = memoryFor(size);
  clearTimeout(idle);
  const child = hostWith(gigabytes);
  return new Promise((done, fail) => {
    const settle = (reply: ParquetReply | Error): void => {
      clearTimeout(limit);
      child.off('message', settle).off('exit', onExit).off('error', settle);
      idle = setTimeout(endHost, IDLE_MS).unref();
      if (reply instanceof Error)
        fail(fileError(path, `no process could be started to read it (${reply.message})`));
      else if ('table' in reply) done(reply.table);
      else fail(fileError(path, `this Parquet file is damaged or cut short (${reply.error})`));
    };
    const onExit = (): void =>
      settle({ error: `or it needs more than the limit of ${gigabytes} GB` });
    const limit = setTimeout(() => {
      settle({ error: `decoding it took more than the limit of ${seconds} s` });
      endHost();
    }, 1000 * seconds);
    child.on('message', settle).on('exit', onExit).on('error', settle);
    child.send({ ...request, path: resolve(path) });
  });
}

export function readParquet(request: ParquetRequest): Promise<ParquetTable> {
  const table = queue.then(() => ask(request));
  queue = table.catch(() => undefined);
  return table;
}
