// VS Code's copy of a file lags behind the disk where its watcher misses changes, as on a network
// drive. A line that is chosen in such a copy is the wrong one once the file has been read again.
import * as vscode from 'vscode';
import { readText } from '../platform/text';
import { codeColumn } from './columns';

const RELOAD_MS = 10_000;
const MAX_COMPARED_BYTES = 2 ** 20;

/** What is the same in whichever encoding and line ending VS Code took it. */
const plain = (text: string): string => text.replace(/[^\n -~]/g, '');

function lagsBehind(document: vscode.TextDocument): boolean {
  if (document.isDirty) return false;
  try {
    return plain(readText(document.fileName, MAX_COMPARED_BYTES)) !== plain(document.getText());
  } catch {
    // Whoever needs the file itself says why it cannot be read.
    return false;
  }
}

/** With the user's unsaved changes, or else as it is on disk. VS Code reads a file again as it comes into view. */
export async function openCurrent(uri: vscode.Uri): Promise<vscode.TextDocument> {
  const document = await vscode.workspace.openTextDocument(uri);
  const isInView = vscode.window.visibleTextEditors.some((editor) => editor.document === document);
  if (isInView || !lagsBehind(document)) return document;
  await new Promise<void>((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      changes.dispose();
      resolve();
    };
    const timer = setTimeout(end, RELOAD_MS);
    const changes = vscode.workspace.onDidChangeTextDocument((event) => {
      if (event.document === document) end();
    });
    vscode.window.showTextDocument(document, { viewColumn: codeColumn() }).then(undefined, end);
  });
  return document;
}

/**
 * Code is run from the disk, so it is saved first, as before a task or a debug session. No file is
 * passed over: a reward function or a command can import any.
 */
export async function saveEditedFiles(): Promise<void> {
  for (const document of vscode.workspace.textDocuments) {
    if (document.isDirty && document.uri.scheme === 'file' && !(await document.save()))
      throw new Error(`${document.fileName} could not be saved, so nothing was started.`);
  }
}
