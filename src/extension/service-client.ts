import { Worker } from 'node:worker_threads';
import type * as vscode from 'vscode';
import type { Reply } from '../protocol';
import type { RunService, ServiceCall, ServiceMethod } from '../service/service';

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

  call<M extends ServiceMethod>(
    method: M,
    ...args: Parameters<RunService[M]>
  ): ReturnType<RunService[M]> {
    const call: ServiceCall = { id: this.nextId++, method, args };
    return new Promise<unknown>((resolve, reject) => {
      this.waiting.set(call.id, { resolve, reject });
      (this.worker ??= this.start()).postMessage(call);
      if (this.waiting.size === 1) this.watch();
    }) as ReturnType<RunService[M]>;
  }

  dispose(): void {
    this.abandon(new Error('Rollscope is shutting down.'));
  }

  private start(): Worker {
    const worker = new Worker(this.script);
    worker.on('message', (reply: Reply | null) => {
      const waiting = this.waiting.get(reply?.id ?? -1);
      this.waiting.delete(reply?.id ?? -1);
      this.watch();
      if (!reply) return;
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
      this.abandon(new Error(`Reading did not finish in ${STUCK_MS / 1000} s, and was abandoned.`));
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
