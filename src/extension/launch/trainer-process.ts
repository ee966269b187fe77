import { closeSync, existsSync, fstatSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { attemptNumbers } from '../../runs/folder/attempt';
import { CONSOLE_FILE, RUN_FILE } from '../../runs/folder/layout';
import { atPath } from '../../runs/io/errors';
import { STARTUP_LIMIT_MS } from '../runs/locations';
import { failureIn, spawnCli } from './cli-process';

const POLL_MS = 100;

/**
 * Starts `rollscope train` on a run folder, and resolves once it is writing there. `onFailure` is
 * called if it later ends badly while this window is open.
 */
export async function startTrainer(
  context: vscode.ExtensionContext,
  folder: string,
  args: readonly string[],
  onFailure: (cause: string) => void,
): Promise<void> {
  const consolePath = join(folder, CONSOLE_FILE);
  const attemptsBefore = attemptNumbers(folder).length;
  // Detached, and writing to a file, it outlives a window reload. A pipe would end it.
  const output = atPath(consolePath, () => openSync(consolePath, 'a'));
  const printedBefore = fstatSync(output).size;
  const child = spawnCli(context, ['train', ...args, '--out', folder], {
    cwd: vscode.workspace.workspaceFolders?.at(0)?.uri.fsPath,
    detached: true,
    stdio: ['ignore', output, output],
  });
  closeSync(output);
  child.unref();

  const ended = new Promise<string | undefined>((resolve) => {
    child.on('error', (error) => {
      resolve(error.message);
    });
    child.on('exit', (code, signal) => {
      if (code === 0) resolve(undefined);
      else if (signal) resolve(`it was ended by ${signal}`);
      else if (!existsSync(consolePath)) resolve('its folder was deleted or moved');
      else
        resolve(
          failureIn(readFileSync(consolePath).subarray(printedBefore).toString()) ??
            `exit code ${code}`,
        );
    });
  });

  const deadline = Date.now() + STARTUP_LIMIT_MS;
  const isWriting = (): boolean =>
    attemptNumbers(folder).length > attemptsBefore && existsSync(join(folder, RUN_FILE));
  while (!isWriting()) {
    const outcome = await Promise.race([ended.then((cause) => ({ cause })), sleep(POLL_MS)]);
    if (outcome && !isWriting())
      throw new Error(`The run did not start: ${outcome.cause ?? 'it has no steps left'}`);
    if (Date.now() > deadline) {
      child.kill('SIGKILL');
      throw new Error(
        `The run did not start: the trainer wrote nothing in ${STARTUP_LIMIT_MS / 1000} s.`,
      );
    }
  }
  void ended.then((cause) => {
    if (cause !== undefined) onFailure(cause);
  });
}
