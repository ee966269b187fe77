import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { ComparedSeries, Curve, Reading } from '../../src/protocol';
import { chooseSeries, curveOptions, Gallery } from '../charts/gallery';
import { hoverStep, logScale } from '../charts/state';
import { StepChart } from '../charts/step-chart';
import { SeriesMarks } from '../components/series-marks';
import { Pending } from '../components/states';
import { request } from '../host';
import { keep } from '../kept';
import { entries } from '../run-state';
import { formatReading } from '../units';
import { useQuery } from '../use-query';
import { RunKey, runLabel, runStyle } from './run-styles';

/** The step whose values show. Null is each run's last. */
const picked = keep<number | null>('picked', null);

const keyOf = ({ run, name }: { run: number; name: string }): string => `${run} ${name}`;

interface CardProps {
  readonly series: ComparedSeries;
  readonly curves: ReadonlyMap<string, Curve>;
  readonly readings: ReadonlyMap<string, Reading>;
  readonly range: readonly [number, number];
}

function Card({ series, curves, readings, range }: CardProps): VNode {
  const { title, unit, about } = series;
  const lines = useMemo(
    () =>
      series.lines.flatMap((line) => {
        const curve = curves.get(keyOf(line));
        return curve ? { curve, run: line.run, ...runStyle(line.run) } : [];
      }),
    [series, curves],
  );
  return (
    <figure class="card" data-chart={title}>
      <figcaption title={about}>
        <h3 class="ellipsis">{title}</h3>
      </figcaption>
      <StepChart
        label={`${title} of each run, over steps`}
        lines={lines}
        unit={unit}
        range={range}
        log={logScale.value}
        step={picked.value ?? -Infinity}
        onPick={({ step }) => (picked.value = step)}
        onOpen={({ step, line }) => void request('openCompared', { run: lines[line].run, step })}
      />
      {series.lines.map((line) => {
        const reading = readings.get(keyOf(line));
        return (
          <p
            key={keyOf(line)}
            class="row small compared-line"
            title={`${runLabel(line.run)}\n${line.name}`}
          >
            <RunKey run={line.run} />
            <span class="grow ellipsis muted">{line.name}</span>
            <SeriesMarks series={line} />
            {reading && <span class="muted nowrap">step {reading.step}</span>}
            <span class="nowrap reading">{reading ? formatReading(reading.value, unit) : '–'}</span>
          </p>
        );
      })}
    </figure>
  );
}

export function ComparedCurves(): VNode {
  const all = useQuery('comparedSeries', {});
  const choice = chooseSeries(all.data ?? [], ({ title, lines }) =>
    [title, ...lines.map(({ name }) => name)].join(' '),
  );
  const lines = choice.shown.flatMap((series) =>
    series.lines.map(({ run, name }) => ({ run, name })),
  );
  const last = Math.max(1, ...entries.value.map(({ summary }) => summary?.lastStep ?? 0));
  const answer = useQuery('comparedCurves', all.data && { lines, ...curveOptions() });
  const read = useQuery(
    'comparedReadings',
    all.data && { lines, step: hoverStep.value ?? picked.value ?? last },
  );
  const curves = useMemo(
    () => new Map(answer.data?.map(([line, curve]) => [keyOf(line), curve])),
    [answer.data],
  );
  const readings = new Map(read.data?.map(([line, reading]) => [keyOf(line), reading]));
  if (!all.data) return <Pending answer={all} />;
  return (
    <Gallery
      choice={choice}
      answer={answer}
      hint="Click for the values at a step, double-click to open a run there, drag to zoom."
      whenEmpty="These runs have logged no curves."
    >
      {answer.data &&
        choice.shown.map((series) => (
          <Card
            key={series.key}
            series={series}
            curves={curves}
            readings={readings}
            range={[0, last]}
          />
        ))}
    </Gallery>
  );
}
