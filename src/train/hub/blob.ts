// One file into the cache's blobs. It appears only once it is whole and checked.

import { createHash } from 'node:crypto';
import { createReadStream, existsSync, mkdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { open, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { atPath, errorCode, fileError, InputError } from '../../runs/io/errors';
import { listFolder } from '../../runs/io/files';
import { hubHeaders, networkCause, patienceMs, type RemoteFile } from './requests';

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

async function fetchRest(
  file: RemoteFile,
  part: string,
  onBytes: (held: number) => void,
): Promise<void> {
  let held = statSync(part, { throwIfNoEntry: false })?.size ?? 0;
  if (existsSync(part) && held >= file.size) return;
  const silence = new AbortController();
  const timer = setTimeout(() => {
    silence.abort(new Error(`nothing came for ${patienceMs() / 1000} s`));
  }, patienceMs());
  const target = await open(part, 'a');
  try {
    const headers = { ...hubHeaders(), ...(held > 0 && { range: `bytes=${held}-` }) };
    const response = await fetch(file.url, { headers, signal: silence.signal });
    if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
    // By its path, since Windows cannot cut a file through a handle that appends.
    if (response.status !== 206) await truncate(part, (held = 0));
    for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
      await target.appendFile(chunk);
      timer.refresh();
      onBytes((held += chunk.length));
    }
    if (held < file.size) throw new Error('the connection closed');
  } finally {
    clearTimeout(timer);
    await target.close();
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
  onBytes: (held: number) => void,
): Promise<string> {
  const blob = join(blobs, file.etag);
  if (existsSync(blob)) return blob;
  atPath(blobs, () => mkdirSync(blobs, { recursive: true }));
  const part = claimPart(blobs, file.etag);
  await fetchRest(file, part, onBytes).catch((error: unknown) => {
    if (error instanceof Error && 'syscall' in error) throw fileError(part, error);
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
