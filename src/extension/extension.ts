import type * as vscode from 'vscode';
import { activateConfigEditing } from './config/activate';
import { activateFindings } from './findings/activate';
import { LaunchScripts } from './findings/launch-scripts';
import { activateLaunching } from './launch/activate';
import { activateRescoring } from './rescore/activate';
import { Rescorer } from './rescore/rescorer';
import { activateRuns } from './runs/activate';
import { RunCatalog } from './runs/catalog';
import { ServiceClient } from './service-client';
import { activateWebviews } from './webviews/activate';

export function activate(context: vscode.ExtensionContext): void {
  const service = new ServiceClient(context.asAbsolutePath('dist/service-thread.js'));
  const catalog = new RunCatalog(context, service);
  const scripts = new LaunchScripts(context.workspaceState);
  const rescorer = new Rescorer(context);
  context.subscriptions.push(service, catalog, scripts, rescorer);

  const panels = activateWebviews({ context, catalog, service, scripts, rescorer });
  const checker = activateConfigEditing(context);
  activateRuns(context, catalog, panels, service);
  activateLaunching(context, catalog, panels, checker, service);
  activateFindings(context, catalog, panels, scripts);
  activateRescoring(context, catalog, panels, service, rescorer);
}
