import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Curve, Reading, SeriesInfo } from '../../src/protocol';
import { bandOf, BandSelect, describeBand } from '../charts/bands';
import { chooseSeries, curveOptions, Gallery } from '../charts/gallery';
import { hoverStep, logScale } from '../charts/state';
import { fitsLogScale, StepChart } from '../charts/step-chart';
import { SeriesMarks } from '../components/series-marks';
import { namesOf, stepRange } from '../series';
import { theme } from '../theme';
import { formatReading } from '../units';
import { useQuery } from '../use-query';
import { holdCursor, openRollouts, TRAIN, type RunProps } from './state';

interface CardProps extends RunProps {
  readonly series: SeriesInfo;
  readonly curve: Curve;
  readonly reading: Reading | undefined;
}

function Card({ run, overview, step, series, curve, reading }: CardProps): VNode {
  const { name, title, unit, about, concept } = series;
  const colour = theme.value.line;
  const lines = useMemo(() => [{ curve, colour }], [curve, colour]);
  const band = bandOf(series);
  // A run on fixed data holds out both that data and prompts to sample for.
  const onFixedData = name.startsWith('eval_');
  const heldOutSplits = concept?.startsWith('held-out')
    ? overview.rolloutSteps.filter(({ split }) => split !== TRAIN)
    : [];
  const heldOut =
    heldOutSplits.find(
      ({ split }) => /^eval-(pairs|demonstrations)$/.test(split) === onFixedData,
    ) ?? heldOutSplits.at(0);
  return (
    <figure class="card" data-series={name}>
      <figcaption title={[name, about].filter(Boolean).join('\n')}>
        <div class="row">
          <h3 class={title ? 'grow ellipsis' : 'grow ellipsis keep-end'}>
            <bdi>{title ?? name}</bdi>
          </h3>
          <SeriesMarks series={series} />
          <span class="nowrap reading">{reading ? formatReading(reading.value, unit) : '–'}</span>
        </div>
        <div class="row muted small">
          <span class="grow ellipsis">{title && name}</span>
          {band && (
            <span class="nowrap" data-testid="band">
              {describeBand(band, unit)}
            </span>
          )}
          {logScale.value && !fitsLogScale(lines) && (
            <span class="nowrap">linear: has values ≤ 0</span>
          )}
          <span class="nowrap">{reading ? `step ${reading.step}` : '\u00a0'}</span>
        </div>
      </figcaption>
      <StepChart
        label={`${title ?? name} over steps`}
        lines={lines}
        unit={unit}
        range={stepRange(run, overview)}
        log={logScale.value}
        band={band}
        step={step}
        onPick={holdCursor}
        onOpen={(point) => openRollouts(point.step, heldOut ? heldOut.split : TRAIN)}
      />
    </figure>
  );
}

export function CurvesTab(props: RunProps): VNode {
  const { run, overview, step } = props;
  const choice = chooseSeries(overview.series, ({ name, title = '' }) => `${name} ${title}`);
  const names = namesOf(choice.shown);
  const answer = useQuery('curves', { names, ...curveOptions() });
  const readings = new Map(useQuery('readings', { names, step: hoverStep.value ?? step }).data);
  const curves = new Map(answer.data);
  const faint =
    run.attemptStarts.length > 1
      ? ' Faint dashed lines are earlier attempts that were replaced when the run resumed.'
      : '';
  return (
    <Gallery
      choice={choice}
      answer={answer}
      hint={`Click to move the cursor, double-click for that step's rollouts, drag to zoom.${faint}`}
      whenEmpty="This run has logged no curves."
      controls={<BandSelect series={overview.series} />}
    >
      {choice.shown.map((series) => {
        const curve = curves.get(series.name);
        return (
          curve && (
            <Card
              key={series.name}
              {...props}
              series={series}
              curve={curve}
              reading={readings.get(series.name)}
            />
          )
        );
      })}
    </Gallery>
  );
}
