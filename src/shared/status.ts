import type { RunStatus, RunSummary } from '../protocol';

/** Codicons. */
export const STATUS_ICONS: Readonly<Record<RunStatus, string>> = {
  running: 'pulse',
  finished: 'pass',
  stopped: 'debug-pause',
  interrupted: 'warning',
  failed: 'error',
};

export function statusWord({ stopping, status }: RunSummary): string {
  return stopping ? 'stopping' : status;
}
