import { useEffect, useRef, useState } from 'preact/hooks';
import type { Params, Result, RunQueries } from '../src/protocol';
import { request } from './host';
import { entries, runPath } from './run-state';

export interface Answer<T> {
  /** Undefined until the first answer. The last answer stays while the next is on its way. */
  readonly data?: T | undefined;
  readonly error?: string | undefined;
}

/**
 * Asks the extension, and again when the parameters or the run change. One request is in flight at a
 * time, so scrubbing over a slow link skips steps instead of queueing them. With no parameters, it
 * asks nothing. Pass `version` for an answer that does not change with every new step.
 */
export function useQuery<M extends keyof RunQueries>(
  method: M,
  params: Params<M> | undefined,
  version?: string,
): Answer<Result<M>> {
  const path = runPath.value;
  const [answer, setAnswer] = useState<Answer<Result<M>> & { path?: string | undefined }>({});
  const line = useRef<{ busy: boolean; next?: (() => void) | undefined }>({ busy: false }).current;
  const key =
    params &&
    JSON.stringify([
      path,
      params,
      version ?? entries.value.map(({ summary }) => summary?.revision),
    ]);

  useEffect(() => {
    if (!params) return undefined;
    const ask = (): void => {
      line.busy = true;
      line.next = undefined;
      void request(method, params)
        .then(
          (data) => ({ data }),
          (error: unknown) => ({ error: (error as Error).message }),
        )
        .then((outcome) => {
          setAnswer({ ...outcome, path });
          line.busy = false;
          line.next?.();
        });
    };
    if (line.busy) line.next = ask;
    else ask();
    return () => {
      line.next = undefined;
    };
  }, [key]);

  return params && answer.path === path ? answer : {};
}
