// Tells a process from a later one that has the same id.
import { spawnSync } from 'node:child_process';
import { readFileSync, readlinkSync } from 'node:fs';

export function pidNamespace(): string | undefined {
  try {
    return readlinkSync('/proc/self/ns/pid');
  } catch {
    return undefined;
  }
}

export function linuxProcess(
  pid: number,
): { zombie: boolean; parent: number; group: number; start: string } | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    // The fields after the command's name, which may hold anything, begin with the third.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [state, parent, group] = fields;
    return {
      zombie: state === 'Z',
      parent: Number(parent),
      group: Number(group),
      start: fields[19],
    };
  } catch {
    return undefined;
  }
}

/** When a process started, as the system writes it. Undefined if it has ended, and on Windows. */
export function processStart(pid: number): string | undefined {
  if (process.platform === 'win32') return undefined;
  if (process.platform === 'linux') {
    const found = linuxProcess(pid);
    return found?.zombie ? undefined : found?.start;
  }
  const { status, stdout } = spawnSync('/bin/ps', ['-o', 'lstart=', '-p', String(pid)], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
  });
  return status === 0 ? stdout.trim() : undefined;
}
