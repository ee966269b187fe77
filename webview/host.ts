import type {
  HostEvent,
  Params,
  Reply,
  Request,
  Requests,
  Result,
  RunAction,
} from '../src/protocol';
import { fromWire, toWire } from '../src/shared/wire';

export const vscode = acquireVsCodeApi();
/** False under `rollscope view`, which is read-only and has no files to open. */
export const inEditor = document.body.dataset.host === 'editor';

const waiting = new Map<number, (reply: Reply) => void>();
const listeners: ((event: HostEvent) => void)[] = [];
// A reply meant for this page's previous life must not match a request of this one.
let nextId = Date.now() * 1000;

window.addEventListener('message', ({ data }: MessageEvent<unknown>) => {
  const message = fromWire(data) as Reply | HostEvent;
  if (message.type === 'result' || message.type === 'error') {
    waiting.get(message.id)?.(message);
    waiting.delete(message.id);
  } else {
    for (const listener of listeners) listener(message);
  }
});

export function onHostEvent(listener: (event: HostEvent) => void): void {
  listeners.push(listener);
}

export function request<M extends keyof Requests>(
  method: M,
  params: Params<M>,
): Promise<Result<M>> {
  return new Promise((resolve, reject) => {
    const message: Request<M> = { id: nextId++, method, params };
    waiting.set(message.id, (reply) => {
      if (reply.type === 'result') resolve(reply.result as Result<M>);
      else reject(new Error(reply.message));
    });
    vscode.postMessage(toWire(message));
  });
}

export function act(action: RunAction): void {
  void request('act', { action });
}
