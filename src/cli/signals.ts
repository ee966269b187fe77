import { say } from './output';

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** A signal ends the run after its current step, with a checkpoint. Until this is called, it ends a download at once. */
export function stopOnSignal(): AbortSignal {
  const stopping = new AbortController();
  for (const signal of STOP_SIGNALS) {
    process.once(signal, () => {
      if (!stopping.signal.aborted && signal === 'SIGINT')
        say('Stopping after this step. Press Ctrl+C again to stop without waiting.');
      stopping.abort();
    });
  }
  return stopping.signal;
}
