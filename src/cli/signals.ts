/** A signal ends the run after its current step, with a checkpoint. */
export function watchForSignals(): () => boolean {
  let asked = false;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(signal, () => (asked = true));
  }
  return () => asked;
}
