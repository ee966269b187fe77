import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import {
  CONFIG_SUFFIX,
  ConfigDocument,
  type LocatedProblem,
  type Span,
} from '../../config/document';
import type { CommandConfig } from '../../config/command';
import { anchored, missingInputs } from '../../config/paths';
import type { RunConfig } from '../../config/schema';
import { openCurrent } from '../documents';

export function rangeOf(document: vscode.TextDocument, { offset, length }: Span): vscode.Range {
  return new vscode.Range(document.positionAt(offset), document.positionAt(offset + length));
}

/** Puts a config's problems on their lines. */
export class ConfigChecker implements vscode.Disposable {
  private readonly diagnostics = vscode.languages.createDiagnosticCollection('rollscope');

  /** While the user types, VS Code's JSON support reports what the schema can express. */
  checkWhileEditing(document: vscode.TextDocument): void {
    if (!document.fileName.endsWith(CONFIG_SUFFIX)) return;
    const { problems } = new ConfigDocument(document.getText()).check();
    this.publish(
      document,
      problems.filter((problem) => !problem.inSchema),
    );
  }

  /** Gives the file's config. If it has a problem, goes to that line and throws. */
  async checkBeforeRun(uri: vscode.Uri): Promise<RunConfig | CommandConfig | undefined> {
    const document = await openCurrent(uri);
    const parsed = new ConfigDocument(document.getText());
    const { config, command, problems: written } = parsed.check();
    const missing = config ? missingInputs(anchored(config, dirname(uri.fsPath))) : [];
    const problems = [...written, ...missing.flatMap((problem) => parsed.locate(problem) ?? [])];
    if (problems.length === 0) return config ?? command;

    const selection = rangeOf(document, problems[0]);
    const viewColumn = vscode.window.visibleTextEditors.find(
      (editor) => editor.document === document,
    )?.viewColumn;
    await vscode.window.showTextDocument(document, { selection, viewColumn });
    const reported = vscode.languages
      .getDiagnostics(uri)
      .some(({ source }) => source !== 'Rollscope');
    this.publish(document, reported ? problems.filter((problem) => !problem.inSchema) : problems);
    throw new Error(
      `${basename(uri.fsPath)}:${selection.start.line + 1}: ${problems[0].message} Nothing was started.`,
    );
  }

  forget(document: vscode.TextDocument): void {
    this.diagnostics.delete(document.uri);
  }

  dispose(): void {
    this.diagnostics.dispose();
  }

  private publish(document: vscode.TextDocument, problems: readonly LocatedProblem[]): void {
    const diagnostics = problems.map((problem) =>
      Object.assign(new vscode.Diagnostic(rangeOf(document, problem), problem.message), {
        source: 'Rollscope',
      }),
    );
    this.diagnostics.set(document.uri, diagnostics);
  }
}
