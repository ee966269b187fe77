import { readFileSync, readlinkSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { writeJson } from '../io/atomic';
import { errorCode } from '../io/errors';
import { asString, isCount, readJsonObject } from '../io/json';
import { HEARTBEAT_FILE } from './layout';

export const BEAT_INTERVAL_MS = 5_000;
const SILENCE_LIMIT_MS = 60_000;

export interface Heartbeat {
  readonly host: string;
  readonly pid: number;
  /** On Linux: containers can share a host name and still number their processes apart. */
  readonly pid_namespace?: string | undefined;
  /** On Linux: when the process started, which tells it from a later one with the same id. */
  readonly process_start?: string | undefined;
  readonly counter: number;
}

function orUndefined<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const pidNamespace = (): string | undefined => orUndefined(() => readlinkSync('/proc/self/ns/pid'));

export function linuxProcess(
  pid: number,
): { zombie: boolean; parent: number; group: number; start: string } | undefined {
  return orUndefined(() => {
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
  });
}

export function writeHeartbeat(attempt: string, counter: number): void {
  writeJson(join(attempt, HEARTBEAT_FILE), {
    host: hostname(),
    pid: process.pid,
    pid_namespace: pidNamespace(),
    process_start: linuxProcess(process.pid)?.start,
    counter,
  } satisfies Heartbeat);
}

function readHeartbeat(attempt: string): (Heartbeat & { modified: number }) | undefined {
  return orUndefined(() => {
    const path = join(attempt, HEARTBEAT_FILE);
    const json = readJsonObject(path);
    if (!isCount(json.pid) || json.pid === 0 || !isCount(json.counter)) return undefined;
    return {
      host: String(json.host),
      pid: json.pid,
      pid_namespace: asString(json.pid_namespace),
      process_start: asString(json.process_start),
      counter: json.counter,
      modified: statSync(path).mtimeMs,
    };
  });
}

/** `exists` means that some process has the id, which may or may not be the trainer. */
function processState(beat: Heartbeat): 'alive' | 'exists' | 'dead' | 'elsewhere' {
  const otherNamespace = beat.pid_namespace !== undefined && beat.pid_namespace !== pidNamespace();
  if (beat.host !== hostname() || otherNamespace) return 'elsewhere';
  try {
    process.kill(beat.pid, 0);
  } catch (error) {
    if (errorCode(error) !== 'EPERM') return 'dead';
  }
  const found = linuxProcess(beat.pid);
  if (found?.zombie) return 'dead';
  if (!found || beat.process_start === undefined) return 'exists';
  return found.start === beat.process_start ? 'alive' : 'dead';
}

/** The trainer's process id, if it is on this machine and it is safe to send it a signal. */
export function localTrainerPid(attempt: string): number | undefined {
  const beat = readHeartbeat(attempt);
  if (!beat) return undefined;
  const state = processState(beat);
  const beating = Date.now() - beat.modified < 3 * BEAT_INTERVAL_MS;
  return state === 'alive' || (state === 'exists' && beating) ? beat.pid : undefined;
}

/** Tells whether an attempt's trainer is still there. */
export class Liveness {
  private counter: number | undefined;
  private lastChange = 0;

  constructor(private readonly attempt: string) {}

  isAlive(now = Date.now()): boolean {
    const beat = readHeartbeat(this.attempt);
    if (!beat) return false;
    const state = processState(beat);
    if (state === 'alive' || state === 'dead') return state === 'alive';
    if (beat.counter !== this.counter) {
      // Another machine's clock may be wrong, so the file's time counts only at first sight.
      this.lastChange = this.counter === undefined ? Math.min(now, beat.modified) : now;
      this.counter = beat.counter;
    }
    return now - this.lastChange < SILENCE_LIMIT_MS;
  }
}
