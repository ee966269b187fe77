import type { ChildProcess } from 'node:child_process';
import * as vscode from 'vscode';
import { text } from 'node:stream/consumers';
import { describeError } from '../../platform/errors';
import type { RescoreState, Rescoring } from '../../protocol';
import { PYTHON_VARIABLE } from '../../rewards/interpreter';
import { requireTrust } from '../commands';
import { startCli } from '../launch/cli-process';
import { workspacePython } from '../launch/python';

export interface Session extends RescoreState {
  readonly split: string | undefined;
}

/** Runs `rollscope rescore` for each run that has a session, and again when its reward file is saved. */
export class Rescorer implements vscode.Disposable {
  private readonly sessions = new Map<string, Session>();
  /** An entry stands for the latest request, also before its process has started. */
  private readonly jobs = new Map<string, { child?: ChildProcess }>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly saving = vscode.workspace.onDidSaveTextDocument(({ fileName }) => {
    for (const [run, session] of this.sessions)
      if (session.file === fileName) this.start(run, session);
  });

  constructor(private readonly context: vscode.ExtensionContext) {}

  sessionOf(run: string): Session | undefined {
    return this.sessions.get(run);
  }

  start(run: string, session: Session): void {
    requireTrust('Running a reward function');
    this.cancel(run);
    const job = {};
    this.jobs.set(run, job);
    this.update(run, { ...session, running: true });
    void this.score(run, session, job)
      .catch((error: unknown) => ({ result: undefined, error: describeError(error) }))
      .then((outcome) => {
        if (this.jobs.get(run) !== job) return;
        this.jobs.delete(run);
        this.update(run, { ...session, ...outcome, running: false });
      });
  }

  /** The reward process ends when its parent does. */
  cancel(run: string): void {
    const job = this.jobs.get(run);
    const session = this.sessions.get(run);
    this.jobs.delete(run);
    job?.child?.kill('SIGKILL');
    if (job && session)
      this.update(run, {
        ...session,
        running: false,
        result: undefined,
        error: 'Re-scoring was cancelled.',
      });
  }

  close(run: string): void {
    this.cancel(run);
    this.sessions.delete(run);
    this.changed.fire();
  }

  dispose(): void {
    for (const run of [...this.jobs.keys()]) this.cancel(run);
    this.saving.dispose();
    this.changed.dispose();
  }

  private update(run: string, session: Session): void {
    this.sessions.set(run, session);
    this.changed.fire();
  }

  private async score(
    run: string,
    { file, name, step, split, dataset }: Session,
    job: { child?: ChildProcess },
  ): Promise<Pick<Session, 'result' | 'error'>> {
    const python = file.endsWith('.py') ? await workspacePython(vscode.Uri.file(file)) : undefined;
    if (this.jobs.get(run) !== job) return {};
    const flags = Object.entries({
      reward: name === undefined ? file : `${file}:${name}`,
      step,
      split,
      data: dataset,
    });
    const { child, ended } = startCli(
      this.context,
      [
        'rescore',
        run,
        '--json',
        ...flags.flatMap(([flag, value]) =>
          value === undefined ? [] : [`--${flag}`, String(value)],
        ),
      ],
      {
        cwd: vscode.workspace.workspaceFolders?.at(0)?.uri.fsPath,
        env: python === undefined ? {} : { [PYTHON_VARIABLE]: python },
      },
    );
    job.child = child;
    const [output, { failure }] = await Promise.all([child.stdout && text(child.stdout), ended]);
    if (failure !== undefined) throw new Error(failure);
    return { result: JSON.parse(output ?? '') as Rescoring, error: undefined };
  }
}
