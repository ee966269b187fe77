import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import {
  createFolderAtomically,
  removeTemporaries,
  writeAtomically,
  writeJson,
} from '../io/atomic';
import { atPath, errorCode, fileError } from '../io/errors';
import { stringifyJson } from '../io/json';
import type { Attempt, AttemptEnd } from './attempt';
import { writeHeartbeat } from './heartbeat';
import * as layout from './layout';
import { encodeStep, type StepRecord } from './step-encoder';
import { writeVocabulary, type VocabularyData } from './vocabulary';

const nowInSeconds = (): number => Date.now() / 1000;

/** Makes a folder for a new run inside `parent`, with a name that no other run has. */
export function reserveRunFolder(parent: string, name: string): string {
  atPath(parent, () => mkdirSync(parent, { recursive: true }));
  const base = join(parent, layout.runFolderName(name, new Date()));
  for (let copy = 1; ; copy++) {
    const folder = copy === 1 ? base : `${base}-${copy}`;
    try {
      mkdirSync(folder);
      return folder;
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw fileError(folder, error);
    }
  }
}

export interface AttemptStart {
  readonly folder: string;
  readonly name: string;
  readonly vocabulary: VocabularyData;
  /** One more than the last attempt's. Of two trainers that want one number, one fails. */
  readonly number: number;
  readonly attempt: Omit<Attempt, 'start_time' | 'end'>;
}

/** Writes one attempt. It never makes the run folder again, so deleting a run ends its trainer. */
export class AttemptWriter {
  readonly folder: string;
  private attempt: Attempt;
  private readonly successor: string;

  constructor({ folder: run, name, vocabulary, number, attempt }: AttemptStart) {
    this.folder = layout.attemptFolder(run, number);
    this.successor = layout.attemptFolder(run, number + 1);
    this.attempt = { ...attempt, start_time: nowInSeconds() };
    atPath(run, () => mkdirSync(join(run, layout.ATTEMPTS_FOLDER), { recursive: true }));
    try {
      createFolderAtomically(this.folder, (temporary) => {
        mkdirSync(join(temporary, layout.STEPS_FOLDER));
        writeJson(join(temporary, layout.ATTEMPT_FILE), this.attempt);
        writeHeartbeat(temporary, 0);
      });
    } catch (error) {
      throw existsSync(this.folder)
        ? fileError(run, 'another trainer has just started here')
        : error;
    }
    removeTemporaries(join(run, layout.CHECKPOINTS_FOLDER));
    // run.json comes last: a folder is a run once it has one.
    const isRun = existsSync(join(run, layout.RUN_FILE));
    if (!isRun || !existsSync(join(run, layout.VOCAB_FILE)))
      writeVocabulary(join(run, layout.VOCAB_FILE), vocabulary);
    if (!isRun) {
      const header = { format: layout.FORMAT, version: layout.FORMAT_VERSION, name };
      writeJson(join(run, layout.RUN_FILE), header);
    }
  }

  writeStep(record: StepRecord): void {
    // From a machine whose clock is off, this trainer can look dead, and be resumed.
    if (existsSync(this.successor))
      throw fileError(this.successor, 'another trainer has taken over this run');
    const name = layout.stepFileName(record.step, record.split, record.writer?.index ?? 0);
    writeAtomically(join(this.folder, layout.STEPS_FOLDER, name), encodeStep(record));
  }

  /** Call it after `writeStep`, so that a reader who sees the line finds the rollouts. */
  writeMetrics(step: number, data: Readonly<Record<string, number>>): void {
    this.append(layout.METRICS_FILE, stringifyJson({ step, time: nowInSeconds(), data }));
  }

  log(text: string): void {
    this.append(layout.LOG_FILE, text);
  }

  setWarnings(warnings: readonly string[]): void {
    this.attempt = { ...this.attempt, warnings: [...warnings] };
    writeJson(join(this.folder, layout.ATTEMPT_FILE), this.attempt);
  }

  stopRequested(): boolean {
    return existsSync(join(this.folder, layout.STOP_FILE));
  }

  end(status: AttemptEnd['status'], error?: string): void {
    const end: AttemptEnd = { status, time: nowInSeconds(), error };
    writeJson(join(this.folder, layout.ATTEMPT_FILE), { ...this.attempt, end });
  }

  private append(file: string, line: string): void {
    const path = join(this.folder, file);
    atPath(path, () => {
      appendFileSync(path, `${line}\n`);
    });
  }
}
