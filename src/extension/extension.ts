import type * as vscode from 'vscode';
import { activateConfigEditing } from './config/activate';
import { activateLaunching } from './launch/activate';
import { activateRuns } from './runs/activate';
import { RunCatalog } from './runs/catalog';
import { ServiceClient } from './service-client';
import { activateWebviews } from './webviews/activate';

export function activate(context: vscode.ExtensionContext): void {
  const service = new ServiceClient(context.asAbsolutePath('dist/service-thread.js'));
  const catalog = new RunCatalog(context, service);
  context.subscriptions.push(service, catalog);

  const panels = activateWebviews(context, catalog, service);
  const checker = activateConfigEditing(context);
  activateRuns(context, catalog, panels, service);
  activateLaunching(context, catalog, panels, checker);
}
