/** Counts a file's skipped records, and keeps the first for the notice. */
export class Faults {
  private first: string | undefined;
  private count = 0;

  /** `what` reads as in "line 7 is not JSON". */
  add(what: string): void {
    this.first ??= what;
    this.count++;
  }

  notices(path: string): string[] {
    const others = this.count > 1 ? `, as were ${this.count - 1} more` : '';
    return this.first === undefined ? [] : [`${path}: ${this.first} and was skipped${others}.`];
  }
}
