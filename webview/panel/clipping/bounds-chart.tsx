import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { formatNumber } from '../../../src/shared/format';
import { hoverStep, zoomRange } from '../../charts/state';
import { StepChart } from '../../charts/step-chart';
import { namesOf, stepRange } from '../../series';
import { theme } from '../../theme';
import { useQuery } from '../../use-query';
import { holdCursor, openRollouts, TRAIN, type RunProps } from '../state';

/** Where adaptive clipping put the bounds at each step. Nothing for a run whose bounds are fixed. */
export function BoundsOverSteps({ run, overview, step }: RunProps): VNode | null {
  const bounds = overview.series.filter(({ concept }) => concept === 'ratio-bound');
  const names = bounds.length > 0 ? namesOf(bounds) : undefined;
  const { data } = useQuery(
    'curves',
    names && { names, range: zoomRange.value ?? undefined, buckets: 600, smoothing: 0 },
  );
  const readings =
    useQuery('readings', names && { names, step: hoverStep.value ?? step }).data ?? [];
  const { clip } = theme.value;
  const sideOf = (name: string): 'high' | 'low' => (name.endsWith('high') ? 'high' : 'low');
  const lines = useMemo(
    () =>
      (data ?? []).map(([name, curve]) => ({
        curve,
        colour: clip[sideOf(name)],
        dash: sideOf(name) === 'low' ? [5, 2] : [],
      })),
    [data, clip],
  );
  if (!data) return null;
  return (
    <figure class="card wide" data-testid="bounds">
      <figcaption class="row wrap">
        <h3 title="The range narrows when the KL to the old policy is above its target, and else widens when the clip fraction is above its own">
          Clip range
        </h3>
        <span class="grow muted small">{readings.length > 0 && `step ${readings[0][1].step}`}</span>
        {readings.map(([name, { value }]) => (
          <span key={name} class="nowrap" title={name}>
            <span class={`line-key clip-${sideOf(name)}`} />{' '}
            <span class="muted">{sideOf(name)}</span> {formatNumber(value, 4)}
          </span>
        ))}
      </figcaption>
      <StepChart
        label="The ratio's bounds over steps"
        lines={lines}
        unit={undefined}
        range={stepRange(run, overview)}
        log={false}
        step={step}
        onPick={holdCursor}
        onOpen={(point) => openRollouts(point.step, TRAIN)}
      />
    </figure>
  );
}
