// Each variant's held-out metrics, over the seeds that finished. Its JSON fields are a contract.
import { mean } from '../rl/statistics';
import type { Run } from '../run/run';
import { METRIC_NAMES, formatMetric, outcomeOf, type Metric, type Outcome } from './outcome';
import { printable, table } from './output';

type Spreads = Partial<
  Record<Metric, { readonly mean: number; readonly min: number; readonly max: number }>
>;

export interface VariantSummary {
  readonly name: string;
  readonly runs: readonly (Outcome & { readonly seed: unknown })[];
  readonly before: Spreads;
  readonly after: Spreads;
}

const finished = ({ status }: Outcome): boolean => status === 'finished';

export function summariseSweep(all: readonly Run[]): VariantSummary[] {
  const nameOf = ({ info }: Run): string => info.sweep?.variant ?? info.name;
  return [...new Set(all.map(nameOf))].map((name) => {
    const runs = all
      .filter((run) => nameOf(run) === name)
      .map((run) => ({ seed: run.info.config?.seed, ...outcomeOf(run) }));
    const spreads = (when: 'before' | 'after'): Spreads =>
      Object.fromEntries(
        METRIC_NAMES.flatMap((metric) => {
          const values = runs.filter(finished).flatMap((run) => run[when][metric] ?? []);
          return values.length > 0
            ? [[metric, { mean: mean(values), min: Math.min(...values), max: Math.max(...values) }]]
            : [];
        }),
      );
    return { name, runs, before: spreads('before'), after: spreads('after') };
  });
}

export function sweepTable(variants: readonly VariantSummary[]): string {
  const metrics = METRIC_NAMES.filter((metric) => variants.some(({ after }) => metric in after));
  const rows = variants.map(({ name, runs, before, after }) => [
    printable(name),
    `${runs.filter(finished).length} of ${runs.length}`,
    ...metrics.map((metric) => {
      const start = before[metric];
      const end = after[metric];
      if (!start || !end) return '';
      const [from, to, min, max] = [start.mean, end.mean, end.min, end.max].map((value) =>
        formatMetric(metric, value),
      );
      return `${from} → ${to} (${min} to ${max})`;
    }),
  ]);
  return table([
    ['variant', 'finished', ...metrics.map((metric) => `held-out ${metric.replace('_', ' ')}`)],
    ...rows,
  ]);
}
