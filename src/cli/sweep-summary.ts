// Each variant's held-out figures, over the seeds that finished. Its JSON fields are a contract.
import { mean } from '../rl/statistics';
import type { Run } from '../run/run';
import { FIGURE_NAMES, formatFigure, outcomeOf, type Figure, type Outcome } from './outcome';
import { printable, table } from './output';

type Spreads = Partial<
  Record<Figure, { readonly mean: number; readonly min: number; readonly max: number }>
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
        FIGURE_NAMES.flatMap((figure) => {
          const values = runs.filter(finished).flatMap((run) => run[when][figure] ?? []);
          return values.length > 0
            ? [[figure, { mean: mean(values), min: Math.min(...values), max: Math.max(...values) }]]
            : [];
        }),
      );
    return { name, runs, before: spreads('before'), after: spreads('after') };
  });
}

export function sweepTable(variants: readonly VariantSummary[]): string {
  const figures = FIGURE_NAMES.filter((figure) => variants.some(({ after }) => figure in after));
  const rows = variants.map(({ name, runs, before, after }) => [
    printable(name),
    `${runs.filter(finished).length} of ${runs.length}`,
    ...figures.map((figure) => {
      const start = before[figure];
      const end = after[figure];
      if (!start || !end) return '';
      const [from, to, min, max] = [start.mean, end.mean, end.min, end.max].map((value) =>
        formatFigure(figure, value),
      );
      return `${from} → ${to} (${min} to ${max})`;
    }),
  ]);
  return table([
    ['variant', 'finished', ...figures.map((figure) => `held-out ${figure.replace('_', ' ')}`)],
    ...rows,
  ]);
}
