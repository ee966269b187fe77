import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { CONFIG_SUFFIX } from '../../config/document';
import { configTemplate } from '../../config/template';
import { fileError } from '../../runs/io/errors';
import { codeColumn } from '../columns';
import { registerCommand } from '../commands';
import { ConfigChecker } from './checker';

/** A free name in the workspace, or with no folder open, one that the user chooses. */
async function newConfigPath(): Promise<string | undefined> {
  const workspace = vscode.workspace.workspaceFolders?.at(0)?.uri.fsPath;
  const pathOf = (copy: number): string =>
    join(workspace ?? homedir(), `dapo${copy > 1 ? `-${copy}` : ''}${CONFIG_SUFFIX}`);
  let copy = 1;
  while (existsSync(pathOf(copy))) copy++;
  if (workspace) return pathOf(copy);

  const chosen = (await vscode.window.showSaveDialog({ defaultUri: vscode.Uri.file(pathOf(copy)) }))
    ?.fsPath;
  if (chosen === undefined || chosen.endsWith(CONFIG_SUFFIX)) return chosen;
  throw fileError(chosen, `a run config's name must end in ${CONFIG_SUFFIX}`);
}

const startLens: vscode.CodeLensProvider = {
  provideCodeLenses: ({ uri }) => [
    new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), {
      title: '$(play) Start Run',
      command: 'rollscope.startRun',
      arguments: [uri],
    }),
  ],
};

/** Checking, the Start Run lens, and New Run Config. Completion and hover come from the schema. */
export function activateConfigEditing(context: vscode.ExtensionContext): ConfigChecker {
  const checker = new ConfigChecker();
  const check = checker.checkWhileEditing.bind(checker);
  vscode.workspace.textDocuments.forEach(check);
  context.subscriptions.push(
    checker,
    vscode.workspace.onDidOpenTextDocument(check),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length > 0) check(document);
    }),
    vscode.workspace.onDidCloseTextDocument(checker.forget.bind(checker)),
    vscode.languages.registerCodeLensProvider(
      { scheme: 'file', pattern: `**/*${CONFIG_SUFFIX}` },
      startLens,
    ),
  );

  registerCommand(context, 'newRunConfig', async () => {
    const path = await newConfigPath();
    if (path === undefined) return;
    await writeFile(path, configTemplate('dapo')).catch((error: unknown) => {
      throw fileError(path, error);
    });
    await vscode.window.showTextDocument(vscode.Uri.file(path), {
      preview: false,
      viewColumn: codeColumn(),
    });
  });
  return checker;
}
