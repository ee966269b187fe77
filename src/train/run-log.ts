import type { AttemptWriter } from '../store/writer';

/** A run's log. It holds what is said before the run has a folder to say it in. */
export class RunLog {
  /** Each once, in order. */
  readonly warnings: string[] = [];
  private readonly buffered: string[] = [];
  private attached: { writer: AttemptWriter; onWarning: (text: string) => void } | undefined;

  readonly write = (text: string): void => {
    try {
      if (this.attached) this.attached.writer.log(text);
      else this.buffered.push(text);
    } catch {
      // A reward function's output comes at any time. Writing the step will meet the same fault, and report it.
    }
  };

  /** To the log, to the user, and to the run's notices. */
  readonly warn = (text: string): void => {
    if (this.warnings.includes(text)) return;
    this.warnings.push(text);
    this.write(text);
    this.attached?.writer.setWarnings(this.warnings);
    this.attached?.onWarning(text);
  };

  attach(writer: AttemptWriter, onWarning: (text: string) => void): void {
    this.attached = { writer, onWarning };
    this.buffered.splice(0).forEach(this.write);
    if (this.warnings.length > 0) writer.setWarnings(this.warnings);
    this.warnings.forEach(onWarning);
  }
}
