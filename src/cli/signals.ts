import { say } from './output';

/** A signal ends the run after its current step, with a checkpoint. */
export function watchForSignals(): () => boolean {
  let asked = false;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(signal, () => {
      if (!asked && signal === 'SIGINT')
        say('Stopping after this step. Ctrl+C again does not wait.');
      asked = true;
    });
  }
  return () => asked;
}
