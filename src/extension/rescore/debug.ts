// One rollout through a reward function, under the editor's debugger.
import { spawn, type ChildProcessByStdio } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import * as vscode from 'vscode';
import { nodeEnvironment } from '../../platform/environment';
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
const SESSION_NAME = 'Rollscope: one rollout';

/** Node announces the port on standard error. */
function inspectorPort(host: ChildProcessByStdio<null, Readable, Readable>): Promise<number> {
  return new Promise((resolve, reject) => {
    let printed = '';
    host.on('error', reject);
    host.stderr.on('data', (chunk: Buffer | string) => {
      printed += chunk.toString();
      const port = /ws:\/\/127\.0\.0\.1:(\d+)\//.exec(printed)?.[1];
      if (port !== undefined) resolve(Number(port));
    });
    host.on('close', () => reject(new Error(`The reward function did not start: ${printed}`)));
  });
}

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
  const folder = vscode.workspace.getWorkspaceFolder(uri);
  const cwd = folder?.uri.fsPath;
  if (isPython) {
    await vscode.debug.startDebugging(folder, {
      name: SESSION_NAME,
      type: 'debugpy',
      request: 'launch',
      program: rewardHosts.python,
      python: await workspacePython(uri),
      args: [path],
      cwd,
      env,
    });
    return;
  }

  // The debugger unsets ELECTRON_RUN_AS_NODE in whatever it launches, so it attaches instead.
  const host = spawn(process.execPath, ['--inspect-brk=127.0.0.1:0', rewardHosts.node, path], {
    cwd,
    env: nodeEnvironment(env),
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  // Until a debugger attaches, it would wait for ever.
  const end = (): void => void host.kill('SIGKILL');
  context.subscriptions.push({ dispose: end });
  const port = await inspectorPort(host);
  // The function's result, or its error, is in what the host prints.
  for (const stream of [host.stdout, host.stderr])
    stream
      .setEncoding('utf8')
      .on('data', (text: string) => vscode.debug.activeDebugConsole.append(text));
  const ending = vscode.debug.onDidTerminateDebugSession(({ configuration }) => {
    if (configuration.port === port) end();
  });
  host.on('exit', () => void ending.dispose());
  let isAttached = false;
  try {
    isAttached = await vscode.debug.startDebugging(folder, {
      name: SESSION_NAME,
      type: 'node',
      request: 'attach',
      address: '127.0.0.1',
      port,
      continueOnAttach: true,
      autoAttachChildProcesses: false,
      resolveSourceMapLocations: ['**', '!**/node_modules/**', `!${context.extensionPath}/**`],
      outFiles: [],
    });
  } finally {
    if (!isAttached) end();
  }
}
