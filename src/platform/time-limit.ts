import { createContext, Script } from 'node:vm';

let timer: { script: Script; context: object } | undefined;

/** Ends even a loop that never yields, and then throws `tooLong()`. A promise that `work` returns is not waited for. */
export function withinTime<T>(work: () => T, seconds: number, tooLong: () => Error): T {
  timer ??= { script: new Script('work()'), context: createContext() };
  try {
    return timer.script.runInContext(Object.assign(timer.context, { work }), {
      timeout: Math.ceil(1000 * seconds),
      displayErrors: false,
    }) as T;
  } catch (error) {
    const timedOut = (error as { code?: unknown } | null)?.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    throw timedOut ? tooLong() : error;
  }
}
