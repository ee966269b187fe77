import * as vscode from 'vscode';
import { CONFIG_SUFFIX, ConfigDocument } from '../../config/document';
import { ConfigChecker } from './checker';
import { activateScaffolding } from './scaffold';

const startLens: vscode.CodeLensProvider = {
  provideCodeLenses(document) {
    const lens = (title: string, command: string): vscode.CodeLens =>
      new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), {
        title,
        command,
        arguments: [document.uri],
      });
    const run = lens('$(play) Start Run', 'rollscope.startRun');
    const { sweep } = new ConfigDocument(document.getText());
    return sweep === undefined
      ? [run]
      : [lens('$(run-all) Start Sweep', 'rollscope.startSweep'), run];
  },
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

  activateScaffolding(context);
  return checker;
}
