import { basename } from 'node:path';
import * as vscode from 'vscode';
import { CONFIG_SUFFIX } from '../../config/document';
import { PRESETS } from '../../config/presets';
import { iconless } from '../commands';

/** What a run starts from. */
export type RunSource = { readonly preset: string } | { readonly config: vscode.Uri };

const MAX_CONFIGS = 200;
const SEARCH_LIMIT_MS = 3000;

async function findConfigs(): Promise<vscode.Uri[]> {
  const limit = new vscode.CancellationTokenSource();
  const timer = setTimeout(() => {
    limit.cancel();
  }, SEARCH_LIMIT_MS);
  try {
    const found = await vscode.workspace.findFiles(
      `**/*${CONFIG_SUFFIX}`,
      '**/{node_modules,.git,.venv}/**',
      MAX_CONFIGS,
      limit.token,
    );
    return found.sort((a, b) => a.path.localeCompare(b.path));
  } finally {
    clearTimeout(timer);
    limit.dispose();
  }
}

/** Offers the config being edited, then the presets, then the workspace's other configs. */
export async function chooseSource(): Promise<RunSource | undefined> {
  const inView = vscode.window.visibleTextEditors
    .map((editor) => editor.document.uri)
    .find((uri) => uri.scheme === 'file' && uri.path.endsWith(CONFIG_SUFFIX));
  const configItem = (config: vscode.Uri): vscode.QuickPickItem & { source: RunSource } => ({
    label: `$(file-code) ${iconless(basename(config.fsPath))}`,
    description: iconless(vscode.workspace.asRelativePath(config)),
    source: { config },
  });
  const presets = Object.entries(PRESETS).map(([preset, { title, about }]) => ({
    label: `$(beaker) ${title}`,
    description: 'preset',
    detail: about,
    source: { preset },
  }));
  const items = findConfigs().then((configs) => [
    ...(inView ? [configItem(inView)] : []),
    ...presets,
    ...configs.filter((uri) => uri.fsPath !== inView?.fsPath).map(configItem),
  ]);
  const picked = await vscode.window.showQuickPick(items, {
    placeHolder: 'Start a run from a preset or a config',
    matchOnDescription: true,
  });
  return picked?.source;
}
