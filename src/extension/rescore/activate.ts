import * as vscode from 'vscode';
import { pathArgument, registerCommand, requireTrust } from '../commands';
import { saveEditedFiles } from '../documents';
import type { RunCatalog } from '../runs/catalog';
import { chooseRun } from '../runs/pick';
import type { ServiceClient } from '../service-client';
import type { RunPanels } from '../webviews/run-panels';
import { rewardDefinitions, type Definition } from './definitions';
import type { Rescorer } from './rescorer';

const LANGUAGES = ['python', 'typescript', 'javascript'];

const definitionsIn = (document: vscode.TextDocument): Definition[] =>
  rewardDefinitions(document.getText(), document.languageId === 'python');

const lenses: vscode.CodeLensProvider = {
  provideCodeLenses: (document) =>
    definitionsIn(document).map(({ name, offset }) => {
      const { range } = document.lineAt(document.positionAt(offset));
      return new vscode.CodeLens(range, {
        title: '$(beaker) Re-score Rollouts',
        command: 'rollscope.rescoreRollouts',
        arguments: [document.uri, name],
      });
    }),
};

/** The one that is given, or else one in view. */
async function chooseFunction(
  file: unknown,
  name: unknown,
): Promise<{ document: vscode.TextDocument; name: string | undefined } | undefined> {
  const given = pathArgument(file);
  const inView = vscode.window.visibleTextEditors
    .map(({ document }) => document)
    .filter(({ languageId }) => LANGUAGES.includes(languageId));
  const document =
    given === undefined
      ? inView.find((each) => definitionsIn(each).length > 0)
      : await vscode.workspace.openTextDocument(vscode.Uri.file(given));
  if (!document)
    throw new Error('Open a reward function in Python, TypeScript or JavaScript first.');
  const names =
    typeof name === 'string'
      ? [name]
      : definitionsIn(document).map((definition) => definition.name);
  if (names.length <= 1) return { document, name: names.at(0) };
  const picked = await vscode.window.showQuickPick(names, {
    placeHolder: 'Re-score with which function?',
  });
  return picked === undefined ? undefined : { document, name: picked };
}

export function activateRescoring(
  context: vscode.ExtensionContext,
  catalog: RunCatalog,
  panels: RunPanels,
  service: ServiceClient,
  rescorer: Rescorer,
): void {
  context.subscriptions.push(
    vscode.languages.registerCodeLensProvider(
      LANGUAGES.map((language) => ({ scheme: 'file', language })),
      lenses,
    ),
  );

  registerCommand(context, 'rescoreRollouts', async (file, functionName, runArgument) => {
    requireTrust('Running a reward function');
    const chosen = await chooseFunction(file, functionName);
    const run =
      chosen &&
      (await chooseRun(catalog, runArgument, { placeHolder: "Re-score which run's rollouts?" }));
    if (!chosen || !run) return;
    await saveEditedFiles();
    const { rolloutSteps } = await service.call('overview', run);
    const source = rolloutSteps.find(({ split }) => split === 'train') ?? rolloutSteps.at(0);
    if (!source) throw new Error(`${run}: this run has no rollouts to score.`);
    const cursor = catalog.cursorOf(run);
    const step =
      source.steps.findLast((logged) => cursor === 'latest' || logged <= cursor) ?? source.steps[0];
    rescorer.start(run, {
      file: chosen.document.fileName,
      name: chosen.name,
      step,
      split: source.split,
      dataset: rescorer.sessionOf(run)?.dataset,
      running: true,
    });
    panels.openBeside(run).tell({ type: 'show', tab: 'Re-score' });
  });
}
