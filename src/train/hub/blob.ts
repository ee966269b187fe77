// One file into the cache's blobs. It appears only once it is whole and checked.

import { createHash } from 'node:crypto';
import { createReadStream, existsSync, mkdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { open, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { atPath, errorCode, fileError, InputError } from '../../platform/errors';
import { listFolder } from '../../platform/files';
import { MAX_RETRIES, networkCause, request } from './http';
import { hubHeaders, type RemoteFile } from './requests';

const RECONNECT_MS = 1000;

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

/** Each process has a part of its own, and takes over one that an ended process left. */
function claimPart(blobs: string, etag: string): string {
  const mine = join(blobs, `${etag}.${process.pid}.part`);
  for (const name of listFolder(blobs)) {
    const [, of, pid] = /^(.+)\.(\d+)\.part$/.exec(name) ?? [];
    if (of !== etag || isAlive(Number(pid)) || existsSync(mine)) continue;
    try {
      renameSync(join(blobs, name), mine);
    } catch {
      // Another process took it first.
    }
  }
  return mine;
}

const sizeOf = (part: string): number => statSync(part, { throwIfNoEntry: false })?.size ?? 0;

/** The server has answered, and asking again would not help. */
class Refused extends Error {}

async function fetchRest(
  file: RemoteFile,
  part: string,
  onBytes: (received: number) => void,
): Promise<void> {
  let received = sizeOf(part);
  if (existsSync(part) && received >= file.size) return;
  const target = await open(part, 'a');
  try {
    const headers = { ...hubHeaders(), ...(received > 0 && { range: `bytes=${received}-` }) };
    const response = await request(file.url, { method: 'GET', headers, redirect: 'follow' });
    if (!response.ok || !response.body) throw new Refused(`the server answered ${response.status}`);
    // By its path, since Windows cannot cut a file through a handle that appends.
    if (response.status !== 206) await truncate(part, (received = 0));
    for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
      await target.appendFile(chunk);
      onBytes((received += chunk.length));
    }
    if (received < file.size) throw new Error('the connection closed');
    await target.sync();
  } finally {
    await target.close();
  }
}

const isDiskError = (error: unknown): boolean => error instanceof Error && 'syscall' in error;

/** A connection that breaks is made again, as long as it keeps bringing more of the file. */
async function fetchWhole(
  file: RemoteFile,
  part: string,
  onBytes: (received: number) => void,
): Promise<void> {
  let most = sizeOf(part);
  for (let retries = 0; ; retries++) {
    try {
      await fetchRest(file, part, onBytes);
      return;
    } catch (error) {
      if (sizeOf(part) > most) retries = 0;
      most = Math.max(most, sizeOf(part));
      if (error instanceof Refused || isDiskError(error) || retries === MAX_RETRIES) throw error;
      await sleep(RECONNECT_MS);
    }
  }
}

async function isIntact({ size, etag }: RemoteFile, part: string): Promise<boolean> {
  if (statSync(part).size !== size) return false;
  if (!/^[0-9a-f]{64}$/.test(etag)) return true;
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(part)) hash.update(chunk as Buffer);
  return hash.digest('hex') === etag;
}

/** Returns the blob's path. `repository` names it in an error. */
export async function fetchBlob(
  repository: string,
  file: RemoteFile,
  blobs: string,
  onBytes: (received: number) => void,
): Promise<string> {
  const blob = join(blobs, file.etag);
  if (existsSync(blob)) return blob;
  atPath(blobs, () => mkdirSync(blobs, { recursive: true }));
  const part = claimPart(blobs, file.etag);
  await fetchWhole(file, part, onBytes).catch((error: unknown) => {
    if (isDiskError(error)) throw fileError(part, error);
    const share = Math.floor((100 * statSync(part).size) / file.size);
    throw new InputError(
      `${repository}: the download of ${file.name} was interrupted at ${share}% (${networkCause(error)}). Start again, and it goes on from there.`,
    );
  });
  if (!(await isIntact(file, part))) {
    rmSync(part);
    throw new InputError(
      `${repository}: ${file.name} arrived damaged, and was discarded. Start again.`,
    );
  }
  atPath(blob, () => {
    renameSync(part, blob);
  });
  return blob;
}
