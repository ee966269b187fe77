// HTTP as huggingface_hub does it: through the proxy that the environment names, and with its retries.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Dispatcher, Response } from 'undici';
import { describeError, InputError } from '../../platform/errors';
import { PROXY_VARIABLE } from './cache';

export const MAX_RETRIES = 5;
const MAX_BACKOFF_SECONDS = 8;
/** The Hub's rate limits are over windows of five minutes. */
const MAX_WAIT_SECONDS = 300;

const patienceMs = (): number => 1000 * (Number(process.env.HF_HUB_DOWNLOAD_TIMEOUT) || 60);

/** fetch keeps the real reason in its error's cause. */
export const networkCause = (error: unknown): string =>
  error instanceof Error && error.cause ? networkCause(error.cause) : describeError(error);

/** As Python reads them: the lower-case name wins, `all_proxy` stands in, and the scheme may be left out. */
function proxyFor(scheme: 'http' | 'https'): string {
  const names = [`${scheme}_proxy`, 'all_proxy'].flatMap((name) => [name, name.toUpperCase()]);
  const name = [...names, PROXY_VARIABLE].find((each) => process.env[each]);
  if (name === undefined) return '';
  const given = process.env[name] ?? '';
  const address = given.includes('://') ? given.replace(/^socks5h:/, 'socks5:') : `http://${given}`;
  if (!URL.canParse(address) || !/^(https?|socks5):/i.test(address))
    throw new InputError(`${name} must be the address of an HTTP or SOCKS5 proxy, and is ${given}`);
  return address;
}

let dispatcher: Dispatcher | undefined;

function secondsBeforeRetry({ status, headers }: Response, retries: number): number {
  const windowEnd =
    status === 429 ? /;\s*r=0\s*;\s*t=(\d+)/.exec(headers.get('ratelimit') ?? '') : null;
  const asked = windowEnd?.[1] ?? /^\d+$/.exec(headers.get('retry-after') ?? '')?.[0];
  return asked === undefined ? Math.min(2 ** retries, MAX_BACKOFF_SECONDS) : Number(asked);
}

export interface HubRequest {
  readonly method: 'HEAD' | 'GET';
  readonly headers: Readonly<Record<string, string>>;
  readonly redirect: 'follow' | 'manual';
}

/** The response's body fails if it stays silent for too long. A busy or failing server is asked again. */
export async function request(address: URL | string, options: HubRequest): Promise<Response> {
  // It takes a while to load, and most commands never download.
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  dispatcher ??= new EnvHttpProxyAgent({
    httpProxy: proxyFor('http'),
    httpsProxy: proxyFor('https'),
    // Many proxies allow a tunnel only to port 443.
    proxyTunnel: false,
  }).compose(
    (dispatch) => (sent, handler) =>
      dispatch({ ...sent, headersTimeout: patienceMs(), bodyTimeout: patienceMs() }, handler),
  );
  for (let retries = 0; ; retries++) {
    const response = await fetch(address, { ...options, dispatcher });
    const isTransient =
      response.status === 408 || response.status === 429 || response.status >= 500;
    const seconds = secondsBeforeRetry(response, retries);
    if (!isTransient || retries === MAX_RETRIES || seconds > MAX_WAIT_SECONDS) return response;
    await response.body?.cancel();
    await sleep(1000 * seconds);
  }
}
