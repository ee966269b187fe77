// Calls to the server of `rollscope view`.

import type { Reply, Request, RunEntry } from '../../src/protocol';
import { fromBody, fromWire, toWire } from '../../src/shared/wire';

async function call(route: string, options?: RequestInit): Promise<unknown> {
  const response = await fetch(route + location.search, options).catch(() => {
    throw new Error('The server does not answer. Is `rollscope view` still running?');
  });
  if (!response.ok) throw new Error(await response.text());
  return fromWire(fromBody(await response.arrayBuffer()));
}

export const fetchRuns = async (): Promise<RunEntry[]> => (await call('runs')) as RunEntry[];

export async function fetchReply(request: Request): Promise<Reply> {
  return (await call('request', {
    method: 'POST',
    body: JSON.stringify(toWire(request)),
  })) as Reply;
}
