import * as vscode from 'vscode';
import type {
  Cursor,
  HostEvent,
  HostRequests,
  Params,
  Reply,
  Request,
  RunAction,
  RunEntry,
  RunQueries,
} from '../../protocol';
import { describeError } from '../../runs/io/errors';
import { fromWire, toWire } from '../../shared/wire';
import { showError } from '../commands';
import { revealSetting } from '../config/reveal';
import type { RunCatalog } from '../runs/catalog';
import type { ServiceClient } from '../service-client';

const ACTIONS: readonly RunAction[] = [
  'stopRun',
  'resumeRun',
  'openRun',
  'showRunLog',
  'setUpNativeEngine',
  'compareRuns',
  'exportRun',
  'stopSweep',
  'resumeSweep',
];

type Handlers = { [M in keyof HostRequests]: (path: string, params: Params<M>) => void };

/** Connects a webview to its run, or to the runs that it compares: answers its requests, and tells it of changes. */
export class Bridge implements vscode.Disposable {
  private readonly subscriptions: vscode.Disposable;
  /** Nothing is sent before the page first asks, or after the webview is gone. */
  private connected = false;
  private loaded = false;
  private replayWanted = false;
  private sentEntries: readonly RunEntry[] = [];
  private sentCursor: Cursor | undefined;

  private readonly handlers: Handlers = {
    ready: (path, { cursor }) => {
      if (cursor !== undefined) this.catalog.restoreCursor(path, cursor);
      this.connected = this.loaded = true;
      [this.sentEntries, this.sentCursor] = [[], undefined];
      this.sendChanges();
    },
    setCursor: (path, { cursor }) => {
      // An echo would arrive late, and drag back a cursor that is still moving.
      this.sentCursor = cursor;
      this.catalog.setCursor(path, cursor);
    },
    act: (path, { action }) => {
      if (ACTIONS.includes(action))
        void vscode.commands.executeCommand(`rollscope.${action}`, path);
    },
    openCompared: (_, { run, step }) => {
      const path = this.currentRuns()[run];
      if (step !== undefined) this.catalog.setCursor(path, step);
      void vscode.commands.executeCommand('rollscope.openRun', path);
    },
    revealSetting: (path, { key }) => {
      const config = this.catalog.get(path)?.summary?.configPath;
      if (config !== undefined) revealSetting(config, key).catch(showError);
    },
  };

  constructor(
    private readonly webview: vscode.Webview,
    private readonly catalog: RunCatalog,
    private readonly service: ServiceClient,
    private readonly currentRuns: () => readonly string[],
  ) {
    this.subscriptions = vscode.Disposable.from(
      webview.onDidReceiveMessage(
        (message: unknown) => void this.answer(fromWire(message) as Request),
      ),
      catalog.onDidChange(() => {
        this.sendChanges();
      }),
    );
  }

  /** Plays the run from its start, as soon as the page can. */
  replay(): void {
    this.replayWanted = true;
    this.sendChanges();
  }

  /** A hidden webview is unloaded, and says `ready` again when it comes back. */
  suspend(): void {
    this.loaded = false;
  }

  dispose(): void {
    this.connected = false;
    this.subscriptions.dispose();
  }

  private sendChanges(): void {
    const paths = this.currentRuns();
    const entries = paths.flatMap((path) => this.catalog.get(path) ?? []);
    if (!this.connected || entries.length < Math.max(paths.length, 1)) return;
    const cursor = this.catalog.cursorOf(paths[0]);
    if (cursor !== this.sentCursor) this.post({ type: 'cursor', cursor });
    if (entries.some((entry, i) => entry !== this.sentEntries[i]))
      this.post({ type: 'runs', entries });
    [this.sentEntries, this.sentCursor] = [entries, cursor];
    if (this.replayWanted && this.loaded) {
      this.replayWanted = false;
      this.post({ type: 'replay' });
    }
  }

  private async answer({ id, method, params }: Request): Promise<void> {
    try {
      const paths = this.currentRuns();
      let result: unknown = null;
      if (Object.hasOwn(this.handlers, method))
        this.handle(paths.at(0) ?? '', method as keyof HostRequests, params as never);
      else
        result = await this.service.call(
          'query',
          paths,
          method as keyof RunQueries,
          params as never,
        );
      this.post({ type: 'result', id, result });
    } catch (error) {
      this.post({ type: 'error', id, message: describeError(error) });
    }
  }

  private handle<M extends keyof HostRequests>(path: string, method: M, params: Params<M>): void {
    this.handlers[method](path, params);
  }

  private post(message: Reply | HostEvent): void {
    if (this.connected) void this.webview.postMessage(toWire(message));
  }
}
