/** A cell with a long response, which stays in its file until it is asked for. */
export class StoredText {
  /** `characters` is unknown for a row that a skim passed over. */
  constructor(
    readonly read: () => string,
    readonly characters: number | undefined,
  ) {}

  toJSON(): string {
    return this.read();
  }
}

export const whole = (value: unknown): unknown =>
  value instanceof StoredText ? value.read() : value;
