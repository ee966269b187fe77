// Ends a command with all that it started. torchrun and Ray put their workers in groups of their own.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { listFolder } from './files';
import { killGroup } from './process-group';
import { linuxProcess } from './process-identity';

interface Process {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
  /** Tells it from a later one with the same id. */
  readonly start: string;
}

function listProcesses(): Process[] {
  if (existsSync('/proc/self/stat')) {
    return listFolder('/proc').flatMap((name) => {
      const found = /^\d+$/.test(name) ? linuxProcess(Number(name)) : undefined;
      return found && !found.zombie ? { ...found, pid: Number(name) } : [];
    });
  }
  const listing = spawnSync('/bin/ps', ['-A', '-o', 'pid=,ppid=,pgid=,state=,lstart='], {
    encoding: 'utf8',
  });
  return (listing.status === 0 ? listing.stdout : '').split('\n').flatMap((line) => {
    const [pid, parent, group, state = 'Z', ...start] = line.trim().split(/\s+/);
    return state.startsWith('Z')
      ? []
      : { pid: Number(pid), parent: Number(parent), group: Number(group), start: start.join(' ') };
  });
}

/** The descendants of a process that leads its group. One that has been seen stays in it as an orphan. */
export class ProcessTree {
  private known = new Map<number, string>();

  constructor(private readonly root: number) {}

  /** The ids of those that are still there. On Windows, the system keeps track instead. */
  update(): number[] {
    const all = process.platform === 'win32' ? [] : listProcesses();
    const members = new Map<number, string>();
    for (let before = -1; members.size > before;) {
      before = members.size;
      for (const { pid, parent, group, start } of all) {
        if (group === this.root || this.known.get(pid) === start || members.has(parent))
          members.set(pid, start);
      }
    }
    this.known = members;
    return [...members.keys()];
  }

  /** SIGINT goes to the command's own group, as Ctrl+C does, since launchers pass it on. */
  signal(signal: 'SIGINT' | 'SIGTERM' | 'SIGKILL'): void {
    if (process.platform === 'win32') {
      killGroup(this.root, signal);
      return;
    }
    const members = this.update();
    for (const pid of signal === 'SIGINT' ? [-this.root] : members) {
      try {
        process.kill(pid, signal);
      } catch {
        // It has just ended, or is another user's.
      }
    }
  }
}
