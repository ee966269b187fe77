// Ending a child process with all that it started.
import { spawnSync } from 'node:child_process';
import { Worker } from 'node:worker_threads';

/** For `detached`. On Windows that would open a console, and the system knows the tree anyway. */
export const OWN_GROUP = process.platform !== 'win32';

/** For a process that was started with `detached: OWN_GROUP`. */
export function killGroup(pid: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (pid === undefined) return;
    if (OWN_GROUP) process.kill(-pid, signal);
    else spawnSync('taskkill', ['/pid', String(pid), '/t', '/f'], { windowsHide: true });
  } catch {
    // It has already ended.
  }
}

const WATCHER = `setInterval(() => {
  try {
    if (process.ppid === ${process.ppid}) return process.kill(process.ppid, 0);
  } catch {}
  try {
    process.kill(-process.pid, 'SIGKILL');
  } catch {}
  process.kill(process.pid, 'SIGKILL');
}, 500);`;

/** Ends this process and its group once its parent has gone. The main thread may be held for ever, so another watches. */
export function endWithParent(): void {
  new Worker(WATCHER, { eval: true }).unref();
}
