// Which of a run's files hold each step's rollouts.

import { basename, dirname } from 'node:path';
import { bareName } from '../../frameworks';
import { fileError } from '../../platform/errors';
import { isCount, stringifyJson, type JsonObject } from '../../platform/json';
import type { Metrics } from '../../run/metrics';
import { EVAL_SPLIT, namesValidation, TRAIN_SPLIT, type Skim } from '../../run/run';
import type { Step } from '../../run/step';
import type { Log, RowSource } from '../log';
import type { LogFile } from '../log-file';
import type { TableContext } from '../tables/rewards';
import { tableStep } from '../tables/table-step';
import { dumpFolderMatches, isCopy } from './same-run';

/** Where several formats have a step, the lowest is shown. W&B's tables repeat other files' rows, and TensorBoard has only samples. */
const RANKS: Readonly<Partial<Record<string, number>>> = {
  'verl-dump': -1,
  'trl-completions': -1,
  'wandb-table': 1,
  tensorboard: 2,
};

interface Part {
  readonly log: Log;
  readonly source: RowSource;
  readonly version: string;
}

/** Nothing in a verl dump says whether it is of training or of validation. Its folder does. */
function splitOf(log: Log, logged: string, config: JsonObject | undefined): string {
  if (log.format !== 'verl-dump') return logged;
  const { training, validation } = dumpFolderMatches(log, config);
  if (training !== validation) return training > validation ? TRAIN_SPLIT : EVAL_SPLIT;
  const folder = dirname(log.path);
  const inParent = /^e?val(id|idation)?([-_](data|dumps?|generations?))*$/i.test(
    basename(dirname(folder)),
  );
  return namesValidation(basename(folder)) || inParent ? EVAL_SPLIT : logged;
}

export class JoinedRollouts {
  /** Split → step → its parts. */
  private readonly index = new Map<string, Map<number, readonly Part[]>>();

  constructor(
    files: readonly LogFile[],
    private readonly config: JsonObject | undefined,
    private readonly metrics: Metrics,
  ) {
    for (const { log, size, modified } of files) {
      for (const [logged, steps] of log?.rollouts ?? []) {
        if (!log) continue;
        const split = splitOf(log, logged, config);
        const known = this.index.get(split) ?? new Map<number, readonly Part[]>();
        this.index.set(split, known);
        for (const [step, source] of steps) {
          const version = Number.isFinite(source.version)
            ? `${log.serial}:${source.version}`
            : `${size}:${modified}`;
          known.set(step, this.withPart(known.get(step) ?? [], { log, source, version }));
        }
      }
    }
  }

  steps(): Map<string, number[]> {
    return new Map(
      [...this.index].map(([split, steps]) => [split, [...steps.keys()].sort((a, b) => a - b)]),
    );
  }

  /** Changes when the step's rows do. */
  versionOf(step: number, split: string): string {
    return (this.index.get(split)?.get(step) ?? []).map(({ version }) => version).join();
  }

  /** Changes when anything does that the step is made from. */
  identityOf(step: number, split: string): string {
    const before = this.steps()
      .get(split)
      ?.findLast((earlier) => earlier < step);
    const context = this.contextFor('trl-completions');
    const paths = this.index
      .get(split)
      ?.get(step)
      ?.map(({ log }) => log.path);
    return JSON.stringify([step, split, paths, this.versionOf(step, split), before, context]);
  }

  async read(step: number, split: string, skim?: Skim): Promise<Step | undefined> {
    const parts = this.index.get(split)?.get(step);
    if (!parts) return undefined;
    const reads = await Promise.all(parts.map(({ source }) => source.read(skim)));
    const rows = reads.flatMap((read) => read.rows);
    const notices = reads.flatMap((read) => read.notices ?? []);
    const [{ log }] = parts;
    if (rows.length === 0) throw fileError(log.path, `it no longer holds step ${step}`);

    const trl = 'completion' in rows[0] && 'advantage' in rows[0];
    const before = trl
      ? this.steps()
          .get(split)
          ?.findLast((earlier) => earlier < step)
      : undefined;
    const earlier = await this.index
      .get(split)
      ?.get(before ?? -1)?.[0]
      .source.read()
      .catch(() => undefined);
    const content = (list: readonly JsonObject[]): string =>
      stringifyJson(list.map((row) => [row.completion, row.advantage]));
    // TRL logs its latest batch at every step, and may train on one for several.
    const repeats = earlier && content(earlier.rows) === content(rows) ? before : undefined;
    return tableStep(
      { step, split, notices, repeats },
      rows,
      this.contextFor(trl ? 'trl-completions' : log.format),
    );
  }

  /** Several writers' files in one folder add up. Of tables that grow by repeating themselves, the latest wins. */
  private withPart(parts: readonly Part[], part: Part): readonly Part[] {
    const first = parts.at(0)?.log;
    const [ours, theirs] = [part.log, first].map((log) =>
      log ? (RANKS[log.format] ?? 0) : Infinity,
    );
    if (ours < theirs || (ours === theirs && ours > 0)) return [part];
    const beside =
      first?.format === part.log.format && dirname(first.path) === dirname(part.log.path);
    return beside && !parts.some(({ log }) => isCopy(log, part.log)) ? [...parts, part] : parts;
  }

  private contextFor(format: string): TableContext {
    const trl = format === 'trl-completions';
    const { reward_weights: weights, num_generations: size } =
      (trl ? this.config : undefined) ?? {};
    const listed = Array.isArray(weights) && weights.every((weight) => typeof weight === 'number');
    return {
      format,
      rewardFunctions: [...this.metrics.series.keys()].flatMap(
        (name) => /^rewards\/(.+?)(\/mean|\/std)?$/.exec(bareName(name))?.[1] ?? [],
      ),
      rewardWeights: listed || weights === null ? weights : undefined,
      groupSize: isCount(size) ? size : undefined,
    };
  }
}
