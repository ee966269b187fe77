import * as vscode from 'vscode';
import type { RunCatalog } from '../runs/catalog';
import type { ServiceClient } from '../service-client';
import { Bridge } from './bridge';
import { loadPage } from './page';
import { PANEL_TYPE, RunPanels } from './run-panels';

/** The run panels, and the side bar's Dashboard, which shows the selected run. */
export function activateWebviews(
  context: vscode.ExtensionContext,
  catalog: RunCatalog,
  service: ServiceClient,
): RunPanels {
  const panels = new RunPanels(context.extensionUri, catalog, service);
  const dashboard: vscode.WebviewViewProvider = {
    resolveWebviewView(view) {
      const bridge = new Bridge(view.webview, catalog, service, () =>
        [catalog.selected ?? []].flat(),
      );
      view.onDidChangeVisibility(() => {
        if (!view.visible) bridge.suspend();
      });
      view.onDidDispose(() => {
        bridge.dispose();
      });
      loadPage(view.webview, context.extensionUri, 'dashboard');
    },
  };
  context.subscriptions.push(
    vscode.window.registerWebviewPanelSerializer(PANEL_TYPE, panels),
    vscode.window.registerWebviewViewProvider('rollscope.dashboard', dashboard),
  );
  return panels;
}
