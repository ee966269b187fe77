import { applyEdits, modify } from 'jsonc-parser';
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { ConfigDocument } from '../../config/document';
import { locateKey } from '../../config/locate';
import { codeColumn } from '../columns';
import { openCurrent } from '../documents';
import { inert } from '../text';
import { rangeOf } from './checker';

function openSettings(path: string): Promise<vscode.TextDocument> {
  if (!existsSync(path)) throw new Error(`${path}: this file is no longer there.`);
  return openCurrent(vscode.Uri.file(path));
}

/** Opens a config or a launch script at a dotted key, or at the nearest section above it that the file has. */
export async function revealSetting(path: string, key: string | undefined): Promise<void> {
  const document = await openSettings(path);
  const { span, exact } =
    key === undefined ? { span: undefined, exact: true } : locateKey(path, document.getText(), key);
  await vscode.window.showTextDocument(document, {
    viewColumn: codeColumn(),
    selection: span && rangeOf(document, span),
  });
  if (!exact)
    void vscode.window.showInformationMessage(
      inert(
        `${basename(path)} does not set ${key ?? ''}. Add the key to that file to change the value.`,
      ),
    );
}

/** As one edit, which Undo takes back. Comments stay, and so do other unsaved changes. */
export async function writeSettings(
  path: string,
  settings: readonly (readonly [key: string, value: unknown])[],
): Promise<void> {
  const document = await openSettings(path);
  const before = document.getText();
  const wasDirty = document.isDirty;
  const broken = new ConfigDocument(before).syntaxProblems.at(0);
  if (broken) throw new Error(`${basename(path)}: ${broken.message} Nothing was changed.`);
  const formattingOptions = {
    insertSpaces: !/^\t/m.test(before),
    tabSize: /^ +/m.exec(before)?.[0].length ?? 2,
  };
  const after = settings.reduce(
    (text, [key, value]) =>
      applyEdits(text, modify(text, key.split('.'), value, { formattingOptions })),
    before,
  );
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, rangeOf(document, { offset: 0, length: before.length }), after);
  if (!(await vscode.workspace.applyEdit(edit)))
    throw new Error(`${path}: the file could not be changed.`);
  if (!wasDirty) await document.save();
  await revealSetting(path, settings.at(0)?.[0]);
}
