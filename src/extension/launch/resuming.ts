// What Resume asks before it trains: whether to take the config's changes, and whether to run doubtful code.
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { describeChange, planResume, type ResumePlan } from '../../config/resuming';
import { describeCode, doubtAbout, userCodeIn, type UserCode } from '../../config/user-code';
import type { RunSummary } from '../../protocol';
import { printable } from '../../shared/printable';
import { saveEditedFiles } from '../documents';
import type { ServiceClient } from '../service-client';
import { inert } from '../text';

const TAKE = 'Resume with Changes';
const LEAVE = 'Resume as It Was';

const lines = (texts: readonly string[]): string => [...new Set(texts)].map(printable).join('\n');

/** Undefined if the user cancels. */
async function takesChanges(
  plans: readonly ResumePlan[],
  configPath = '',
): Promise<boolean | undefined> {
  const changes = plans.flatMap((plan) => plan.changes);
  const problems = plans.flatMap(({ fileProblem }) => fileProblem ?? []);
  if (changes.length + problems.length === 0) return false;
  const choice = await vscode.window.showWarningMessage(
    inert(`${basename(configPath)} has changed since this run read its settings.`),
    { modal: true, detail: lines([...problems, ...changes.map(describeChange)]) },
    ...(changes.some(({ fixed }) => !fixed) ? [TAKE] : []),
    LEAVE,
  );
  return choice === undefined ? undefined : choice === TAKE;
}

async function mayRun(code: readonly UserCode[], received: string): Promise<boolean> {
  const workspaces = vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [];
  const doubts = code.map((each) => doubtAbout(each, received, workspaces));
  if (doubts.every((doubt) => doubt === undefined)) {
    const names = code.map(({ path, name }) =>
      describeCode({ path: vscode.workspace.asRelativePath(path), name }),
    );
    if (names.length > 0)
      void vscode.window.showInformationMessage(
        inert(`Resuming runs ${[...new Set(names)].join(' and ')}.`),
      );
    return true;
  }
  const listed = code.map((each, i) => describeCode(each) + (doubts[i] ? `, ${doubts[i]}` : ''));
  const detail = `${lines(listed)}\n\nThe run's folder names this code, and it would run with your permissions. Continue only if you trust the code.`;
  const question = 'Resuming runs code that is not part of this project. Run it?';
  return (
    (await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Run This Code')) !==
    undefined
  );
}

/** For a run, or the runs of a sweep. Gives the command line's flags, or undefined if the user cancels. */
export async function confirmResume(
  service: ServiceClient,
  folder: string,
  runs: readonly RunSummary[],
): Promise<string[] | undefined> {
  await saveEditedFiles();
  const plans = await Promise.all(
    runs.map(async ({ path, sweep }) =>
      planResume(await service.call('storedSettings', path), sweep?.variant),
    ),
  );
  const withChanges = await takesChanges(plans, runs.at(0)?.configPath);
  if (withChanges === undefined) return undefined;
  const code = plans.flatMap((plan) =>
    userCodeIn((withChanges ? plan.withChanges : plan.asItWas).settings),
  );
  if (!(await mayRun(code, runs.at(0)?.sweep?.folder ?? folder))) return undefined;
  const files = [...new Set(code.map(({ path }) => path))];
  return [
    '--resume',
    ...(withChanges ? ['--with-changes'] : []),
    ...files.flatMap((path) => ['--allow-code', path]),
  ];
}
