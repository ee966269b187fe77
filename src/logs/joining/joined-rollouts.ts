// Which of a run's files hold each step's rollouts.

import { dirname } from 'node:path';
import type { RolloutLayout } from '../../frameworks/log-readers';
import { fileError } from '../../platform/errors';
import { stringifyJson, type JsonObject } from '../../platform/json';
import type { Skim } from '../../run/run';
import type { Step } from '../../run/step';
import { layoutOf, ROLLOUT_LAYOUTS, traitsOf } from '../formats';
import type { Log, RowSource } from '../log';
import type { LogFile } from '../log-file';
import type { TableContext } from '../tables/rewards';
import { tableStep } from '../tables/table-step';
import { isCopy } from './same-run';

interface Part {
  readonly log: Log;
  readonly source: RowSource;
  readonly version: string;
}

export class JoinedRollouts {
  /** Split → step → its parts. */
  private readonly index = new Map<string, Map<number, readonly Part[]>>();

  constructor(
    files: readonly LogFile[],
    private readonly config: JsonObject,
    private readonly rewardFunctions: readonly string[],
  ) {
    for (const { log, size, modified } of files) {
      for (const [logged, steps] of log?.rollouts ?? []) {
        if (!log) continue;
        const split = layoutOf(log.format)?.splitOf?.(log.path, config) ?? logged;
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

  /** Changes when any input of the step changes. */
  identityOf(step: number, split: string): string {
    const before = this.stepBefore(step, split);
    const context = ROLLOUT_LAYOUTS.map((layout) => this.contextFor(layout));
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

    const layout = ROLLOUT_LAYOUTS.find(({ holds }) => holds?.(rows[0])) ?? layoutOf(log.format);
    const repeats = await this.repeatedStep(step, split, rows, layout);
    return tableStep({ step, split, notices, repeats }, rows, this.contextFor(layout));
  }

  private stepBefore(step: number, split: string): number | undefined {
    return this.steps()
      .get(split)
      ?.findLast((earlier) => earlier < step);
  }

  /** The step before, if it logged the same batch. */
  private async repeatedStep(
    step: number,
    split: string,
    rows: readonly JsonObject[],
    layout: RolloutLayout | undefined,
  ): Promise<number | undefined> {
    const cellsOf = layout?.holds?.(rows[0]) ? layout.batchCells : undefined;
    const before = cellsOf && this.stepBefore(step, split);
    if (!cellsOf || before === undefined) return undefined;
    const earlier = await this.index
      .get(split)
      ?.get(before)?.[0]
      .source.read()
      .catch(() => undefined);
    const content = (list: readonly JsonObject[]): string => stringifyJson(list.map(cellsOf));
    return earlier && content(earlier.rows) === content(rows) ? before : undefined;
  }

  /** Files from several writers in one folder are combined. Among cumulative tables, the latest table wins. */
  private withPart(parts: readonly Part[], part: Part): readonly Part[] {
    const first = parts.at(0)?.log;
    const [ours, theirs] = [part.log, first].map((log) =>
      log ? (traitsOf(log.format).rolloutPriority ?? 0) : -Infinity,
    );
    if (ours > theirs || (ours === theirs && ours < 0)) return [part];
    const beside =
      first?.format === part.log.format && dirname(first.path) === dirname(part.log.path);
    return beside && !parts.some(({ log }) => isCopy(log, part.log)) ? [...parts, part] : parts;
  }

  private contextFor(layout: RolloutLayout | undefined): TableContext {
    const { rewardWeights, groupSize } = layout?.context?.(this.config) ?? {};
    return { layout, rewardFunctions: this.rewardFunctions, rewardWeights, groupSize };
  }
}
