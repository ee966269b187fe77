// heartbeat.json, by which a reader tells whether the process that writes a folder is still there.
import { statSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeJson } from '../platform/atomic';
import { errorCode } from '../platform/errors';
import { areDifferentFolders } from '../platform/files';
import { asString, isCount, readJsonObject } from '../platform/json';
import { linuxProcess, pidNamespace, processStart } from '../platform/process-identity';
import { HEARTBEAT_FILE } from './layout';

export const BEAT_INTERVAL_MS = 5_000;
const SILENCE_LIMIT_MS = 60_000;
/** How long a heartbeat that looks old is watched, before its age is believed. */
const WATCH_MS = 2 * BEAT_INTERVAL_MS + 1000;
export const WATCH_POLL_MS = 250;
/** No clock is taken to be further off than this. */
const MAX_CLOCK_ERROR_MS = 86_400_000;

export interface Heartbeat {
  readonly host: string;
  readonly pid: number;
  /** On Linux: containers can share a host name and still number their processes apart. */
  readonly pid_namespace?: string | undefined;
  /** On Linux: when the process started, which tells it from a later one with the same id. */
  readonly process_start?: string | undefined;
  readonly counter: number;
  /** The folder that the process writes to. A copy of the folder still names the original. */
  readonly folder?: string | undefined;
  /** That folder's inode, which a rename keeps and a copy does not. */
  readonly folder_id?: string | undefined;
  /** The command that the process supervises, which outlives a supervisor that is killed. */
  readonly command_pid?: number | undefined;
  readonly command_start?: string | undefined;
}

export type HeartbeatExtras = Pick<Heartbeat, 'folder' | 'command_pid' | 'command_start'>;

const inodeOf = (folder: string): string =>
  String(statSync(folder, { bigint: true, throwIfNoEntry: false })?.ino);

/** Give `folder` in `extras` if the folder is about to be renamed. */
export function writeHeartbeat(folder: string, counter: number, extras?: HeartbeatExtras): void {
  writeJson(join(folder, HEARTBEAT_FILE), {
    host: hostname(),
    pid: process.pid,
    pid_namespace: pidNamespace(),
    process_start: linuxProcess(process.pid)?.start,
    counter,
    folder,
    folder_id: inodeOf(folder),
    ...extras,
  } satisfies Heartbeat);
}

function readHeartbeat(folder: string): (Heartbeat & { modified: number }) | undefined {
  try {
    const path = join(folder, HEARTBEAT_FILE);
    const json = readJsonObject(path);
    if (!isCount(json.pid) || json.pid === 0 || !isCount(json.counter)) return undefined;
    return {
      host: String(json.host),
      pid: json.pid,
      pid_namespace: asString(json.pid_namespace),
      process_start: asString(json.process_start),
      counter: json.counter,
      folder: asString(json.folder),
      folder_id: asString(json.folder_id),
      command_pid: isCount(json.command_pid) && json.command_pid > 1 ? json.command_pid : undefined,
      command_start: asString(json.command_start),
      modified: statSync(path).mtimeMs,
    };
  } catch {
    return undefined;
  }
}

const isLocal = ({ host, pid_namespace }: Heartbeat): boolean =>
  host === hostname() && (pid_namespace === undefined || pid_namespace === pidNamespace());

/** `exists` means that some process has the id, which may or may not be the writer. */
function processState(beat: Heartbeat): 'alive' | 'exists' | 'dead' | 'elsewhere' {
  if (!isLocal(beat)) return 'elsewhere';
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

/** For the heartbeat in a copy of a folder: the same process's heartbeat in the original. */
function originalOf(folder: string, beat: Heartbeat): Heartbeat | undefined {
  if (beat.folder === undefined || beat.folder === folder) return undefined;
  const original = areDifferentFolders(beat.folder, folder)
    ? readHeartbeat(beat.folder)
    : undefined;
  if (original?.host === beat.host && original.pid === beat.pid) return original;
  // The original has been renamed since this beat.
  const isOther =
    isLocal(beat) && beat.folder_id !== undefined && beat.folder_id !== inodeOf(folder);
  return isOther ? beat : undefined;
}

/** The id of the process that writes this very folder, if it is on this machine and it is safe to send it a signal. */
export function localWriterPid(folder: string): number | undefined {
  const beat = readHeartbeat(folder);
  if (!beat || originalOf(folder, beat)) return undefined;
  const state = processState(beat);
  const beating = Date.now() - beat.modified < 3 * BEAT_INTERVAL_MS;
  return state === 'alive' || (state === 'exists' && beating) ? beat.pid : undefined;
}

/** The same, for the command that the writer started. */
export function localCommandPid(folder: string): number | undefined {
  const beat = readHeartbeat(folder);
  if (beat?.command_pid === undefined || beat.command_start === undefined) return undefined;
  if (!isLocal(beat) || originalOf(folder, beat)) return undefined;
  return processStart(beat.command_pid) === beat.command_start ? beat.command_pid : undefined;
}

/**
 * `unsure` passes within seconds: the heartbeat looks old, but this machine's clock may be wrong.
 * `copy` is for a folder that was copied while its writer was going.
 */
export type WriterState = 'alive' | 'dead' | 'unsure' | 'copy';

/** Follows a folder's heartbeat. */
export class Liveness {
  private seen: { counter: number; at: number; trusted: boolean } | undefined;

  constructor(private readonly folder: string) {}

  check(now = Date.now()): WriterState {
    const beat = readHeartbeat(this.folder);
    if (!beat) return 'dead';
    const state = processState(beat);
    const original = originalOf(this.folder, beat);
    if (original && (state === 'alive' || original.counter > beat.counter)) return 'copy';
    if (state === 'alive' || state === 'dead') return state;

    // Another machine's clock may disagree with this one's, so a counter that moves is the only proof.
    const age = now - beat.modified;
    if (!this.seen) {
      const looksRecent = age > -BEAT_INTERVAL_MS && age < SILENCE_LIMIT_MS;
      const at = looksRecent ? Math.min(now, beat.modified) : now;
      this.seen = { counter: beat.counter, at, trusted: looksRecent };
    } else if (beat.counter !== this.seen.counter) {
      this.seen = { counter: beat.counter, at: now, trusted: true };
    }
    const silence = now - this.seen.at;
    if (this.seen.trusted) return silence < SILENCE_LIMIT_MS ? 'alive' : 'dead';
    return silence < WATCH_MS && age < MAX_CLOCK_ERROR_MS ? 'unsure' : 'dead';
  }
}

/** For a caller that looks only once. It may take a few seconds. */
export async function isAliveAfterWatching(folder: string): Promise<boolean> {
  const liveness = new Liveness(folder);
  while (liveness.check() === 'unsure') await sleep(WATCH_POLL_MS);
  return liveness.check() === 'alive';
}
