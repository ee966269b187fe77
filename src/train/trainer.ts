import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { defaultRunName } from '../config/naming';
import { attemptNumbers } from '../runs/folder/attempt';
import { RUN_FILE, VOCAB_FILE } from '../runs/folder/layout';
import { AttemptWriter, reserveRunFolder } from '../runs/folder/writer';
import { describeError, fileError } from '../runs/io/errors';
import { openRun } from '../runs/open';
import { lastCheckpointStep, loadCheckpoint, type TrainingState } from './checkpoint';
import { startEngine, type Engine } from './engine/engine';
import type { Installation } from './installation';
import { runSteps, type Training } from './loop';
import { readModel } from './model/model';
import { freshAdam } from './optimiser';

export interface TrainRequest extends Pick<Training, 'config' | 'stopRequested' | 'onStep'> {
  readonly configPath: string | undefined;
  /** The run folder, or where to make one. */
  readonly target: { readonly folder: string } | { readonly parent: string };
  readonly resume: boolean;
  readonly installation: Installation;
  readonly onStart: (start: { folder: string; engine: Engine; firstStep: number }) => void;
}

function gitCommit(folder: string): string | undefined {
  try {
    const output = execFileSync('git', ['rev-parse', 'HEAD'], {
      cwd: folder,
      stdio: 'pipe',
      timeout: 5000,
      windowsHide: true,
    });
    return output.toString().trim();
  } catch {
    return undefined;
  }
}

/** The next attempt's number, and the checkpoint that it goes on from. Throws if it may not start. */
async function planAttempt(
  folder: string,
  resume: boolean,
): Promise<{ number: number; checkpoint?: number; finished?: boolean }> {
  // Listed first: if another trainer starts after this, both want one number, and one fails.
  const number = (attemptNumbers(folder).at(-1) ?? 0) + 1;
  const isRun = existsSync(join(folder, RUN_FILE));
  const checkpoint = lastCheckpointStep(folder);
  if (!resume && (isRun || number > 1 || checkpoint !== undefined)) {
    throw fileError(folder, 'this folder already holds a run. Choose another, or add --resume');
  }
  if (!isRun && number === 1 && existsSync(join(folder, VOCAB_FILE))) {
    throw fileError(folder, `a run would replace the ${VOCAB_FILE} here. Choose an empty folder`);
  }
  const status = isRun ? (await openRun(folder)).info.status : undefined;
  if (status === 'running') throw fileError(folder, 'this run is still going');
  return { number, checkpoint, finished: status === 'finished' };
}

function warmStart({ warmStart: folder }: Installation): TrainingState {
  const model = readModel(folder);
  return { model, adam: freshAdam(model.parameters.shapes) };
}

async function runAttempt(
  training: Training,
  firstStep: number,
  installation: Installation,
): Promise<void> {
  const { writer, folder } = training;
  const heart = new Worker(installation.heartbeatThread, { workerData: writer.folder });
  try {
    const ending = await runSteps(training, firstStep);
    writer.log(ending === 'finished' ? 'Finished.' : 'Stopped, with a checkpoint to resume from.');
    writer.end(ending);
  } catch (error) {
    if (!existsSync(writer.folder))
      throw fileError(folder, 'the run was deleted or moved while training');
    try {
      writer.end('failed', describeError(error));
      writer.log(error instanceof Error ? (error.stack ?? error.message) : String(error));
    } catch {
      // The disk takes nothing more. The run will read as interrupted, and the caller has the cause.
    }
    throw error;
  } finally {
    await heart.terminate();
  }
}

/** Trains in this process until the run ends or is stopped. Returns the run folder. */
export async function train(request: TrainRequest): Promise<string> {
  const { config, configPath, target, installation } = request;
  const name = defaultRunName(config, configPath);
  const totalSteps = config.trainer.total_training_steps;

  const engine = await startEngine(config.trainer.backend, installation);
  const folder = 'folder' in target ? target.folder : reserveRunFolder(target.parent, name);
  const { number, checkpoint, finished } = await planAttempt(folder, request.resume);
  if (checkpoint !== undefined && checkpoint > totalSteps) {
    throw fileError(
      folder,
      `this run has already trained for ${checkpoint} steps, which is more than ${totalSteps}`,
    );
  }
  if (finished && checkpoint === totalSteps) return folder;

  const state =
    checkpoint === undefined ? warmStart(installation) : loadCheckpoint(folder, checkpoint);
  const firstStep = checkpoint === undefined ? 0 : checkpoint + 1;
  const writer = new AttemptWriter({
    folder,
    name,
    number,
    vocabulary: state.model.tokenizer.vocabulary(state.model.config.vocab_size),
    attempt: {
      first_step: firstStep,
      total_steps: totalSteps,
      algorithm: config.preset,
      engine: engine.name,
      engine_note: engine.note,
      config,
      config_path: configPath,
      git_commit: gitCommit(configPath ? dirname(configPath) : process.cwd()),
    },
  });
  writer.log(
    `Training ${name} from step ${firstStep} to ${totalSteps}, on the ${engine.name} engine.`,
  );
  if (engine.note) writer.log(engine.note);
  request.onStart({ folder, engine, firstStep });

  const training: Training = {
    folder,
    config,
    state,
    writer,
    stopRequested: () => request.stopRequested() || writer.stopRequested(),
    onStep(step, metrics) {
      const pairs = Object.entries(metrics).map(
        ([key, value]) => `${key}:${Number(value.toPrecision(4))}`,
      );
      writer.log([`step:${step}`, ...pairs].join(' - '));
      request.onStep(step, metrics);
    },
  };
  await runAttempt(training, firstStep, installation);
  return folder;
}
