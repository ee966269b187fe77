// Talking to the Hub. It uses only `resolve` addresses, which mirrors serve too. @huggingface/hub's
// cache needs the `paths-info` API, and has neither progress nor resuming.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeError, InputError } from '../../runs/io/errors';
import { hubEndpoint, hubHome, isCommit, pathVariable, type ModelId } from './cache';

const MAX_REDIRECTS = 5;

export const patienceMs = (): number => 1000 * (Number(process.env.HF_HUB_DOWNLOAD_TIMEOUT) || 60);

export interface RemoteFile {
  readonly name: string;
  readonly url: string;
  readonly commit: string;
  /** Its name among the cache's blobs. For a large file, its SHA-256. */
  readonly etag: string;
  readonly size: number;
}

export function hubHeaders(): Record<string, string> {
  const path = pathVariable('HF_TOKEN_PATH') ?? join(hubHome(), 'token');
  const stored = existsSync(path) ? readFileSync(path, 'utf8') : undefined;
  const token = [process.env.HF_TOKEN, stored].find(Boolean)?.trim();
  // Sizes and ranges are of the file itself.
  return { 'accept-encoding': 'identity', ...(token && { authorization: `Bearer ${token}` }) };
}

/** fetch keeps the real reason in its error's cause. */
export const networkCause = (error: unknown): string =>
  describeError(error instanceof Error && error.cause ? error.cause : error);

function refusal({ repository, revision }: ModelId, response: Response): InputError {
  const code = response.headers.get('x-error-code');
  const cause =
    code === 'RevisionNotFound'
      ? `it has no revision "${revision}"`
      : code === 'GatedRepo'
        ? 'it is gated. Accept its terms on its page, and set HF_TOKEN'
        : [401, 403, 404].includes(response.status)
          ? `there is no such folder, and ${hubEndpoint()} has no such model. If it is private, set HF_TOKEN`
          : `${hubEndpoint()} answered ${response.status}. Try again later`;
  return new InputError(`${repository}: ${cause}.`);
}

/** Away from the Hub, and so without the token. */
const sizeAt = (address: URL): Promise<string> =>
  fetch(address, {
    method: 'HEAD',
    headers: { 'accept-encoding': 'identity' },
    signal: AbortSignal.timeout(patienceMs()),
  }).then(
    ({ ok, headers }) => (ok ? (headers.get('content-length') ?? '') : ''),
    () => '',
  );

/** Undefined if the model has no such file. */
export async function describeFile(id: ModelId, name: string): Promise<RemoteFile | undefined> {
  const url = `${hubEndpoint()}/${id.repository}/resolve/${id.revision}/${name}`;
  let address = new URL(url);
  for (let redirects = 0; ; redirects++) {
    const signal = AbortSignal.timeout(patienceMs());
    const response = await fetch(address, {
      method: 'HEAD',
      redirect: 'manual',
      headers: hubHeaders(),
      signal,
    }).catch((error: unknown) => {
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
    if (response.status >= 400) throw refusal(id, response);
    const [commit, etag] = [
      header('x-repo-commit'),
      header('x-linked-etag', 'etag').replace(/^W\/|"/g, ''),
    ];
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
