// A stand-in for the Hugging Face Hub, which serves the built-in model as `test/sums`.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { ROOT } from './files';

export const COMMIT = 'c0ffee'.padEnd(40, '0');
const FOLDER = join(ROOT, 'media', 'warm-start', 'sums');

/** Change `files` to change the model. Each download of the weights takes the next of `faults`: a `status`, or a `cutAt`. */
export async function startHub() {
  const hub = {
    files: new Map(readdirSync(FOLDER).map((name) => [name, readFileSync(join(FOLDER, name))])),
    fetched: [],
    faults: [],
    /** Gives a request's status and headers, if it is to be refused. */
    refusal: undefined,
    authorizations: [],
    damages: false,
    commit: COMMIT,
    redirectsTo: undefined,
  };
  const server = createServer((request, response) => {
    hub.authorizations.push(request.headers.authorization);
    const refusal = hub.refusal?.(request);
    if (refusal) {
      response.writeHead(...refusal).end();
      return;
    }
    const name = /\/test\/sums\/resolve\/\w+\/(.+)$/.exec(request.url)?.[1];
    const bytes = hub.files.get(name);
    if (!bytes) {
      response.writeHead(404, { 'x-error-code': name ? 'EntryNotFound' : 'RepoNotFound' }).end();
      return;
    }
    if (hub.redirectsTo && name === 'model.safetensors') {
      const location = hub.redirectsTo + request.url;
      response
        .writeHead(302, {
          location,
          'x-repo-commit': hub.commit,
          etag: 'moved',
          'content-length': 0,
        })
        .end();
      return;
    }
    const isWeights = request.method === 'GET' && name === 'model.safetensors';
    const { status, cutAt } = (isWeights && hub.faults.shift()) || {};
    if (status) {
      response.writeHead(status, { 'retry-after': '0' }).end();
      return;
    }
    const from = Number(/\d+/.exec(request.headers.range ?? '0')[0]);
    response.writeHead(from > 0 ? 206 : 200, {
      'x-repo-commit': hub.commit,
      etag: `"${createHash('sha256').update(bytes).digest('hex')}"`,
      'content-length': bytes.length - from,
    });
    if (request.method === 'GET') hub.fetched.push({ name, from });
    if (!isWeights) response.end(bytes);
    else if (hub.damages) response.end(Buffer.alloc(bytes.length));
    else if (cutAt === undefined) response.end(bytes.subarray(from));
    else response.write(bytes.subarray(from, cutAt), () => response.socket.end());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(hub, {
    endpoint: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  });
}
