// A double click is one request.

/** The longest double click that systems allow by default, with room for a remote connection. */
const DOUBLE_CLICK_MS = 1000;

/** Lets one request at a time act on each config, run or sweep. */
export class SingleFlight {
  private readonly requests = new Map<string, { at: number; going: boolean }>();

  /** Whether this is the second click of two. If not, it is remembered as a first. */
  isSecondClick(key: string): boolean {
    const earlier = this.requests.get(key);
    if (earlier && Date.now() - earlier.at < DOUBLE_CLICK_MS) return true;
    this.requests.set(key, { at: Date.now(), going: earlier?.going ?? false });
    return false;
  }

  /** Drops the second click of two. Throws `busy` for a later request while the first is still at work. */
  async run(key: string, busy: string, work: () => Promise<void>): Promise<void> {
    if (this.isSecondClick(key)) return;
    if (this.requests.get(key)?.going) throw new Error(busy);
    this.requests.set(key, { at: Date.now(), going: true });
    try {
      await work();
    } finally {
      this.requests.set(key, { at: this.requests.get(key)?.at ?? 0, going: false });
    }
  }
}
