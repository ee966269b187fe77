// Who may use the server. Other users of the machine can reach its port, and so can any web page
// that the user has open.

import { timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';

/** Any port is allowed, since an SSH tunnel may end on another. A DNS rebinding attack brings its own name. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function checkHostAndOrigin({ host = '', origin }: IncomingHttpHeaders): void {
  if (!LOOPBACK_HOST.test(host))
    throw new Refusal(403, 'This server answers only as 127.0.0.1 or localhost.');
  if (origin !== undefined && origin !== `http://${host}`)
    throw new Refusal(403, 'This server does not answer pages from other sites.');
}

export function checkToken(given: string, token: string): void {
  const givenBytes = Buffer.from(given);
  const tokenBytes = Buffer.from(token);
  if (givenBytes.length !== tokenBytes.length || !timingSafeEqual(givenBytes, tokenBytes))
    throw new Refusal(403, 'Open the whole address that `rollscope view` printed, with its token.');
}
