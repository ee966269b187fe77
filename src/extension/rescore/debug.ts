// One rollout through a reward function, under the editor's debugger.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { installationAt } from '../../platform/installation';
import type { Settings } from '../../platform/settings';
import type { RescoredRow } from '../../protocol';
import { KWARGS_VARIABLE, type HostRequest } from '../../rewards/messages';
import { codeColumn } from '../columns';
import { requireTrust } from '../commands';
import { openCurrent } from '../documents';
import { workspacePython } from '../launch/python';
import { rewardDefinitions } from './definitions';
import type { Session } from './rescorer';

const LOAD_SECONDS = 86_400;

/** With no breakpoint in the file, the function would be over before anyone saw it. */
async function ensureBreakpoint(uri: vscode.Uri, name: string): Promise<void> {
  if (
    vscode.debug.breakpoints.some(
      (point) =>
        point instanceof vscode.SourceBreakpoint && point.location.uri.fsPath === uri.fsPath,
    )
  )
    return;
  const document = await openCurrent(uri);
  const text = document.getText();
  const end = rewardDefinitions(text, uri.path.endsWith('.py')).find(
    (found) => found.name === name,
  )?.end;
  if (end === undefined) return;
  const preamble = /^(\s|#.*|\/\/.*|"""[^]*?""")*/.exec(text.slice(end))?.[0].length ?? 0;
  const { line } = document.positionAt(end + preamble);
  vscode.debug.addBreakpoints([
    new vscode.SourceBreakpoint(new vscode.Location(uri, new vscode.Position(line, 0))),
  ]);
}

export async function debugRollout(
  context: vscode.ExtensionContext,
  { file, result }: Session,
  { input, step }: RescoredRow,
  kwargs: Settings,
): Promise<void> {
  requireTrust('Running a reward function');
  const uri = vscode.Uri.file(file);
  const isPython = file.endsWith('.py');
  if (isPython && !vscode.extensions.getExtension('ms-python.debugpy'))
    throw new Error('Debugging a Python reward function needs the Python Debugger extension.');
  const requests: HostRequest[] = [
    {
      timeout: LOAD_SECONDS,
      load: {
        path: file,
        name: result?.function ?? null,
        reward_kwargs: {},
      },
    },
    {
      timeout: LOAD_SECONDS,
      score: { function: 0, samples: [input], state: { global_step: step, max_steps: step } },
    },
  ];
  const path = join(context.globalStorageUri.fsPath, `debug-${process.pid}.jsonl`);
  await mkdir(context.globalStorageUri.fsPath, { recursive: true });
  await writeFile(path, requests.map((request) => `${JSON.stringify(request)}\n`).join(''));
  await ensureBreakpoint(uri, result?.function ?? '');

  // The debugger opens the file in the active group, which must not be the panel's.
  await vscode.window.showTextDocument(uri, { viewColumn: codeColumn() });

  const { rewardHosts } = installationAt(context.extensionPath);
  const env = { [KWARGS_VARIABLE]: JSON.stringify(kwargs) };
  const launch = isPython
    ? { type: 'debugpy', program: rewardHosts.python, python: await workspacePython(uri), env }
    : {
        type: 'node',
        program: rewardHosts.node,
        runtimeExecutable: process.execPath,
        env: { ...env, ELECTRON_RUN_AS_NODE: '1' },
        // By --inspect-brk. The debugger's usual way is a preload in NODE_OPTIONS, which Electron may ignore.
        attachSimplePort: 0,
        continueOnAttach: true,
        resolveSourceMapLocations: ['**', '!**/node_modules/**', `!${context.extensionPath}/**`],
        outFiles: [],
        outputCapture: 'std',
      };
  const folder = vscode.workspace.getWorkspaceFolder(uri);
  await vscode.debug.startDebugging(folder, {
    name: 'Rollscope: one rollout',
    request: 'launch',
    args: [path],
    cwd: folder?.uri.fsPath,
    ...launch,
  });
}
