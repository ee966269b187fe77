import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Curve, Reading, SeriesInfo } from '../../../src/protocol';
import { Empty, Pending } from '../../components/states';
import { Link, Slider } from '../../controls/plain';
import { Checkbox, SearchField } from '../../controls/toolkit';
import { namesOf, stepRange } from '../../series';
import { theme } from '../../theme';
import { formatReading } from '../../units';
import { useQuery } from '../../use-query';
import {
  hoverStep,
  logScale,
  seriesFilter,
  showAllSeries,
  smoothing,
  TRAIN,
  zoomRange,
  type RunProps,
} from '../state';
import { ResetZoom, StepChart } from './step-chart';

const FIRST_SHOWN = 12;
const MOST_SHOWN = 60;
const BUCKETS = 300;

interface CardProps extends RunProps {
  readonly series: SeriesInfo;
  readonly curve: Curve;
  readonly reading: Reading | undefined;
}

function Card({ run, overview, step, series, curve, reading }: CardProps): VNode {
  const { name, title, unit, about, concept } = series;
  const colour = theme.value.line;
  const lines = useMemo(() => [{ curve, colour }], [curve, colour]);
  const positive = !curve.value.some((value) => value <= 0);
  const heldOut =
    concept?.startsWith('held-out') && overview.rolloutSteps.find(({ split }) => split !== TRAIN);
  return (
    <figure class="card" data-series={name}>
      <figcaption title={about}>
        <div class="row">
          <h3 class="grow ellipsis">{title ?? name}</h3>
          <span class="nowrap reading">{reading ? formatReading(reading.value, unit) : '–'}</span>
        </div>
        <div class="row muted small">
          <span class="grow ellipsis">{title && name}</span>
          {logScale.value && !positive && <span class="nowrap">linear: has values ≤ 0</span>}
          <span class="nowrap">{reading ? `step ${reading.step}` : '\u00a0'}</span>
        </div>
      </figcaption>
      <StepChart
        label={`${title ?? name} over steps`}
        lines={lines}
        unit={unit}
        range={stepRange(run, overview)}
        log={logScale.value && positive}
        step={step}
        split={heldOut ? heldOut.split : TRAIN}
      />
    </figure>
  );
}

function Toolbar({ count }: { readonly count: number }): VNode {
  return (
    <div class="row wrap toolbar">
      <SearchField
        label="Filter series"
        placeholder={`Filter ${count} series`}
        value={seriesFilter.value}
        onInput={(text) => (seriesFilter.value = text)}
      />
      <ResetZoom />
      <label class="row nowrap">
        Smoothing
        <Slider
          label="Smoothing"
          min={0}
          max={0.95}
          step={0.05}
          value={smoothing.value}
          onInput={(weight) => (smoothing.value = weight)}
        />
      </label>
      <Checkbox
        label="Log scale"
        checked={logScale.value}
        onChange={(on) => (logScale.value = on)}
      />
    </div>
  );
}

export function CurvesTab(props: RunProps): VNode {
  const { overview, step } = props;
  const words = seriesFilter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = overview.series.filter(({ name, title = '' }) =>
    words.every((word) => `${name} ${title}`.toLowerCase().includes(word)),
  );
  const everything = words.length > 0 || showAllSeries.value;
  const shown = matches.slice(0, everything ? MOST_SHOWN : FIRST_SHOWN);
  const names = namesOf(shown);

  const range = zoomRange.value ?? undefined;
  const answer = useQuery('curves', { names, range, buckets: BUCKETS, smoothing: smoothing.value });
  const readings = new Map(useQuery('readings', { names, step: hoverStep.value ?? step }).data);
  const curves = new Map(answer.data);
  const hidden = matches.length - shown.length;

  return (
    <>
      <Toolbar count={overview.series.length} />
      <div class="scroll">
        {!answer.data && <Pending answer={answer} />}
        {matches.length === 0 && (
          <Empty>
            {words.length > 0 ? 'No series has such a name.' : 'This run has logged no curves.'}
          </Empty>
        )}
        <div class="cards">
          {shown.map((series) => {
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
        </div>
        {answer.data && shown.length > 0 && (
          <p class="row wrap footer muted">
            <span class="grow">
              Click to move the cursor, double-click for that step's rollouts, drag to zoom.
            </span>
            {everything && hidden > 0 && <span>{hidden} more match: narrow the filter.</span>}
            {words.length === 0 && matches.length > FIRST_SHOWN && (
              <Link onClick={() => (showAllSeries.value = !everything)}>
                {everything ? 'Show the main series' : `Show ${hidden} more series`}
              </Link>
            )}
          </p>
        )}
      </div>
    </>
  );
}
