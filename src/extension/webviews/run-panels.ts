import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { SavedPanel } from '../../protocol';
import type { RunCatalog } from '../runs/catalog';
import type { ServiceClient } from '../service-client';
import { Bridge } from './bridge';
import { loadPage } from './page';

export const PANEL_TYPE = 'rollscope.run';

/** A panel for each open run. */
export class RunPanels implements vscode.WebviewPanelSerializer<Partial<SavedPanel> | undefined> {
  private readonly panels = new Map<string, { panel: vscode.WebviewPanel; bridge: Bridge }>();

  constructor(
    private readonly extension: vscode.Uri,
    private readonly catalog: RunCatalog,
    private readonly service: ServiceClient,
  ) {}

  open(path: string): Bridge {
    this.catalog.select(path);
    const existing = this.panels.get(path);
    if (existing) {
      existing.panel.reveal();
      return existing.bridge;
    }
    // Runs share one column, beside the code if there is any.
    const taken = [...this.panels.values()].at(0)?.panel.viewColumn;
    const empty = vscode.window.tabGroups.activeTabGroup.tabs.length === 0;
    const column = taken ?? (empty ? vscode.ViewColumn.Active : vscode.ViewColumn.Beside);
    return this.adopt(path, vscode.window.createWebviewPanel(PANEL_TYPE, basename(path), column));
  }

  deserializeWebviewPanel(
    panel: vscode.WebviewPanel,
    state: Partial<SavedPanel> | undefined,
  ): Promise<void> {
    const path = state?.path;
    if (path === undefined || this.panels.has(path)) {
      panel.dispose();
      if (path !== undefined) this.open(path);
    } else {
      this.catalog.select(path);
      this.adopt(path, panel);
    }
    return Promise.resolve();
  }

  private adopt(path: string, panel: vscode.WebviewPanel): Bridge {
    const { catalog } = this;
    const bridge = new Bridge(panel.webview, catalog, this.service, () => path);
    const showName = (): void => {
      panel.title = catalog.get(path)?.summary?.name ?? panel.title;
    };
    const subscriptions = vscode.Disposable.from(
      bridge,
      catalog.hold(path),
      catalog.onDidChange(showName),
      panel.onDidChangeViewState(() => {
        if (!panel.visible) bridge.suspend();
        if (panel.active) catalog.select(path);
      }),
    );
    panel.onDidDispose(() => {
      this.panels.delete(path);
      subscriptions.dispose();
    });
    const icon = (theme: string): vscode.Uri =>
      vscode.Uri.joinPath(this.extension, 'media', 'icons', `tab-${theme}.svg`);
    panel.iconPath = { light: icon('light'), dark: icon('dark') };
    showName();
    loadPage(panel.webview, this.extension, 'panel');
    this.panels.set(path, { panel, bridge });
    return bridge;
  }
}
