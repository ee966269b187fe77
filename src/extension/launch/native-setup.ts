import { createInterface } from 'node:readline';
import * as vscode from 'vscode';
import { inert } from '../commands';
import { failureIn } from '../../shared/failure';
import { spawnCli } from './cli-process';

/** Runs `rollscope setup-native`, which is the one implementation. Resolves with why it failed, if it did. */
function runSetup(
  context: vscode.ExtensionContext,
  onLine: (line: string) => void,
  cancellation: vscode.CancellationToken,
): Promise<string | undefined> {
  const folder = vscode.workspace
    .getConfiguration('rollscope')
    .get<string>('libtensorflowFolder', '');
  const ownGroup = process.platform !== 'win32';
  const child = spawnCli(
    context,
    ['setup-native', ...(folder ? ['--libtensorflow', folder] : [])],
    {
      detached: ownGroup,
      stdio: ['ignore', 'pipe', 'pipe'],
    },
  );
  // Ending its group also ends the download or the compiler that it started.
  const cancelling = cancellation.onCancellationRequested(() => {
    if (child.pid !== undefined) process.kill(ownGroup ? -child.pid : child.pid);
  });
  let errors = '';
  if (child.stdout) createInterface(child.stdout).on('line', onLine);
  child.stderr?.on('data', (chunk: Buffer) => (errors += chunk.toString()));
  return new Promise((resolve, reject) => {
    child.on('error', reject);
    child.on('close', (code) => {
      cancelling.dispose();
      resolve(code === 0 ? undefined : (failureIn(errors) ?? 'The native engine was not set up.'));
    });
  });
}

export async function setUpNativeEngine(
  context: vscode.ExtensionContext,
  log: vscode.OutputChannel,
): Promise<void> {
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: 'Setting up the native engine',
    cancellable: true,
  };
  await vscode.window.withProgress(options, async (progress, cancellation) => {
    const onLine = (line: string): void => {
      log.appendLine(line);
      progress.report({ message: inert(line) });
    };
    const failure = await runSetup(context, onLine, cancellation);
    if (cancellation.isCancellationRequested) return;
    if (failure === undefined) {
      void vscode.window.showInformationMessage(
        'The native engine is set up. New runs will use it.',
      );
      return;
    }
    log.appendLine(failure);
    void vscode.window.showErrorMessage(inert(failure), 'Show Output').then((choice) => {
      if (choice) log.show();
    });
  });
}
