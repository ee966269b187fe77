import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { ConfigDocument } from '../../config/document';
import { codeColumn } from '../columns';
import { inert } from '../commands';
import { rangeOf } from './checker';

/** Opens a config file at a dotted key, or at the nearest section above it that the file has. */
export async function revealSetting(path: string, key: string | undefined): Promise<void> {
  if (!existsSync(path)) throw new Error(`${path}: the run's config file is no longer there.`);
  const document = await vscode.workspace.openTextDocument(vscode.Uri.file(path));
  const config = new ConfigDocument(document.getText());
  const parts = key?.split('.') ?? [];
  const spans = parts.map((_, dropped) => config.spanOf(parts.slice(0, parts.length - dropped)));
  const span = spans.find(Boolean);
  await vscode.window.showTextDocument(document, {
    viewColumn: codeColumn(),
    selection: span && rangeOf(document, span),
  });
  if (key !== undefined && !spans[0]) {
    void vscode.window.showInformationMessage(
      inert(`${basename(path)} does not set ${key}. Add it there to change it.`),
    );
  }
}
