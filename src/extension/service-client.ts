import { Worker } from 'node:worker_threads';
import type * as vscode from 'vscode';
import type { Params, Reply, RunEntry, RunQueries } from '../protocol';
import type { ServiceCall } from '../service/service';

interface Waiting {
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: Error) => void;
}

/** A network file system that has gone away can hold the thread for ever, and every view with it. */
const STUCK_MS = 30_000;

/** Talks to the worker thread. It starts on first use, and again if it has died. */
export class ServiceClient implements vscode.Disposable {
  private worker: Worker | undefined;
  private watchdog: NodeJS.Timeout | undefined;
  private readonly waiting = new Map<number, Waiting>();
  private nextId = 0;

  constructor(private readonly script: string) {}

  poll(folders: readonly string[], paths: readonly string[]): Promise<RunEntry[]> {
    return this.call({ id: this.nextId++, kind: 'poll', folders, paths }) as Promise<RunEntry[]>;
  }

  query<M extends keyof RunQueries>(path: string, method: M, params: Params<M>): Promise<unknown> {
    return this.call({ id: this.nextId++, kind: 'query', path, method, params });
  }

  dispose(): void {
    this.abandon(new Error('Rollscope is shutting down.'));
  }

  private call(call: ServiceCall): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.waiting.set(call.id, { resolve, reject });
      (this.worker ??= this.start()).postMessage(call);
      if (this.waiting.size === 1) this.watch();
    });
  }

  private start(): Worker {
    const worker = new Worker(this.script);
    worker.on('message', (reply: Reply) => {
      const waiting = this.waiting.get(reply.id);
      this.waiting.delete(reply.id);
      this.watch();
      if (reply.type === 'result') waiting?.resolve(reply.result);
      else waiting?.reject(new Error(reply.message));
    });
    worker.on('error', (error) => {
      this.abandon(new Error(`Rollscope's reader stopped: ${error.message}`));
    });
    return worker;
  }

  private watch(): void {
    clearTimeout(this.watchdog);
    if (this.waiting.size === 0) return;
    this.watchdog = setTimeout(() => {
      this.abandon(new Error(`Reading gave no answer in ${STUCK_MS / 1000} s, and was abandoned.`));
    }, STUCK_MS);
  }

  private abandon(reason: Error): void {
    clearTimeout(this.watchdog);
    void this.worker?.terminate();
    this.worker = undefined;
    for (const { reject } of this.waiting.values()) reject(reason);
    this.waiting.clear();
  }
}
