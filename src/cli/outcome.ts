// What a run achieved on held-out data. Its JSON fields are a contract.
import { settingAt } from '../config/settings';
import { meaningOf, type ConceptId } from '../runs/concepts';
import { OWN_DATA } from '../runs/folder/layout';
import type { Run, RunStatus } from '../runs/run';
import { formatNumber, formatShare, formatSigned } from '../shared/format';

const FIGURES = {
  preference_accuracy: { concept: 'held-out-preference-accuracy', format: formatShare },
  loss: { concept: 'held-out-loss', format: formatNumber },
  accuracy: { concept: 'held-out-accuracy', format: formatShare },
  reward: { concept: 'held-out-reward', format: formatSigned },
  overlong: { concept: 'held-out-overlong', format: formatShare },
} satisfies Record<string, { concept: ConceptId; format: (value: number) => string }>;

export type Figure = keyof typeof FIGURES;
export const FIGURE_NAMES = Object.keys(FIGURES) as Figure[];
export const formatFigure = (figure: Figure, value: number): string =>
  FIGURES[figure].format(value);

/** Those that the run measured. */
export type HeldOut = Partial<Record<Figure, number>>;

export interface Outcome {
  readonly run: string;
  readonly backend: string | undefined;
  readonly status: RunStatus;
  readonly steps: number;
  readonly before: HeldOut;
  readonly after: HeldOut;
}

export function outcomeOf({ info, metrics }: Run): Outcome {
  const whole = [undefined, OWN_DATA, settingAt(info.config ?? {}, 'data.task')];
  // A resume with another rollout.val_kwargs.n goes on under another name.
  const readings = (figure: Figure): number[] =>
    [...metrics.series]
      .filter(([name]) => {
        const meaning = meaningOf(name, 'rollscope');
        return meaning?.concept === FIGURES[figure].concept && whole.includes(meaning.of);
      })
      .flatMap(([, series]) => series.value);
  const heldOut = (at: number): HeldOut =>
    Object.fromEntries(
      FIGURE_NAMES.flatMap((figure) =>
        readings(figure).length > 0 ? [[figure, readings(figure).at(at)]] : [],
      ),
    );
  return {
    run: info.path,
    backend: info.engine,
    status: info.status,
    steps: metrics.times.step.at(-1) ?? 0,
    before: heldOut(0),
    after: heldOut(-1),
  };
}

/** `accuracy 50% → 92%, overlong 17% → 2%` */
export function describeOutcome({ before, after }: Outcome): string {
  return FIGURE_NAMES.filter((figure) => figure in after)
    .map(
      (figure) =>
        `${figure.replace('_', ' ')} ${formatFigure(figure, before[figure] ?? NaN)} → ${formatFigure(figure, after[figure] ?? NaN)}`,
    )
    .join(', ');
}
