// Talking to the Hub. It uses only `resolve` addresses, which mirrors serve too. @huggingface/hub's
// cache needs the `paths-info` API, and has neither progress nor resuming.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Response } from 'undici';
import { InputError } from '../../platform/errors';
import { hubEndpoint, hubHome, isCommit, isSwitchedOn, pathVariable, type ModelId } from './cache';
import { networkCause, request } from './http';

const MAX_REDIRECTS = 5;

export interface RemoteFile {
  readonly name: string;
  readonly url: string;
  readonly commit: string;
  /** Its name among the cache's blobs. For a large file, its SHA-256. */
  readonly etag: string;
  readonly size: number;
}

function hubToken(): string | undefined {
  if (isSwitchedOn('HF_HUB_DISABLE_IMPLICIT_TOKEN')) return undefined;
  const path = pathVariable('HF_TOKEN_PATH') ?? join(hubHome(), 'token');
  const stored = existsSync(path) ? readFileSync(path, 'utf8') : undefined;
  const { HF_TOKEN, HUGGING_FACE_HUB_TOKEN } = process.env;
  return [HF_TOKEN, HUGGING_FACE_HUB_TOKEN, stored]
    .map((token) => token?.replace(/\s/g, ''))
    .find(Boolean);
}

/** Sizes and ranges are of the file itself. */
const UNCOMPRESSED = { 'accept-encoding': 'identity' };

export function hubHeaders(): Record<string, string> {
  const token = hubToken();
  return { ...UNCOMPRESSED, ...(token && { authorization: `Bearer ${token}` }) };
}

function refusalCause({ revision }: ModelId, { status, headers }: Response): string {
  const code = headers.get('x-error-code');
  const hub = hubEndpoint();
  const toSignIn = isSwitchedOn('HF_HUB_DISABLE_IMPLICIT_TOKEN')
    ? 'set HF_TOKEN, and unset HF_HUB_DISABLE_IMPLICIT_TOKEN'
    : 'set HF_TOKEN';
  if (code === 'RevisionNotFound') return `it has no revision "${revision}"`;
  if (code === 'GatedRepo') return `it is gated. Accept its terms on its page, and ${toSignIn}`;
  if (status === 401 && hubToken() !== undefined)
    return `${hub} did not accept your token (401). It may have expired: check HF_TOKEN, or log in again`;
  // The Hub tells a stranger nothing more, whether the model is private or does not exist.
  if (status === 401)
    return `${hub} asks for a token (401). If the model is private, ${toSignIn}. If it is public, check its name`;
  if (status === 403) return `${hub} denied access (403). Check what your token may read`;
  if (status === 404)
    return `there is no such folder, and ${hub} has no such model. If it is private, ${toSignIn}`;
  return `${hub} answered ${status}. Try again later`;
}

/** Away from the Hub, and so without the token. */
const sizeAt = (address: URL): Promise<string> =>
  request(address, { method: 'HEAD', headers: UNCOMPRESSED, redirect: 'follow' }).then(
    ({ ok, headers }) => (ok ? (headers.get('content-length') ?? '') : ''),
    () => '',
  );

/** Undefined if the model has no such file. */
export async function describeFile(id: ModelId, name: string): Promise<RemoteFile | undefined> {
  const url = `${hubEndpoint()}/${id.repository}/resolve/${id.revision}/${name}`;
  let address = new URL(url);
  for (let redirects = 0; ; redirects++) {
    const response = await request(address, {
      method: 'HEAD',
      redirect: 'manual',
      headers: hubHeaders(),
    }).catch((error: unknown) => {
      if (error instanceof InputError) throw error;
      throw new InputError(
        `${id.repository}: it is not in the cache, and ${hubEndpoint()} cannot be reached (${networkCause(error)}).`,
      );
    });
    const header = (...names: string[]): string =>
      names.map((key) => response.headers.get(key)).find(Boolean) ?? '';
    const next = header('location') ? new URL(header('location'), address) : undefined;
    // Within the Hub, a redirect leads to the file's facts. One that leaves it has them already.
    if (next?.origin === address.origin && redirects < MAX_REDIRECTS) {
      address = next;
      continue;
    }
    if (response.status === 404 && !/^(Repo|Revision)NotFound$/.test(header('x-error-code')))
      return undefined;
    if (response.status >= 400)
      throw new InputError(`${id.repository}: ${refusalCause(id, response)}.`);
    const commit = header('x-repo-commit');
    const etag = header('x-linked-etag', 'etag').replace(/^W\/|"/g, '');
    // A redirect's own length is not the file's.
    const size = Number(
      header('x-linked-size') || (next ? await sizeAt(next) : header('content-length')) || NaN,
    );
    if (!isCommit(commit) || !/^[\w-]+$/.test(etag) || !Number.isSafeInteger(size))
      throw new InputError(
        `${id.repository}: ${hubEndpoint()} does not answer as the Hugging Face Hub does. Check HF_ENDPOINT.`,
      );
    return { name, url, commit, etag, size };
  }
}
