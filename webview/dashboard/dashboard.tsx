import type { VNode } from 'preact';
import { faultsOf } from '../../src/present/status';
import type { ConceptId, Overview, RunSummary } from '../../src/protocol';
import { SeriesMarks } from '../components/series-marks';
import { SeverityIcon } from '../components/severity';
import { Sparkline } from '../components/sparkline';
import { Empty, Failure, Loading, Pending } from '../components/states';
import { Status } from '../components/status';
import { Link } from '../controls/plain';
import { act } from '../host';
import { cursor, entry, moveCursor, stepAt } from '../run-state';
import { namesOf, seriesOf, stepRange } from '../series';
import { formatReading } from '../units';
import { useQuery } from '../use-query';

/** For each row, the first of these that the run has. */
const ROWS: readonly (readonly ConceptId[])[] = [
  ['reward', 'reward-after-kl', 'preference-accuracy', 'held-out-loss'],
  ['held-out-preference-accuracy', 'held-out-accuracy', 'held-out-reward', 'reference-reward'],
  ['length', 'characters', 'margin'],
  ['overlong', 'truncated'],
  ['entropy', 'kl-reference'],
  ['clip-fraction', 'gradient-norm'],
];

function Metrics({
  run,
  overview,
}: {
  readonly run: RunSummary;
  readonly overview: Overview;
}): VNode {
  const known = ROWS.flatMap((concepts) => seriesOf(overview, concepts).slice(0, 1));
  const series = known.length > 0 ? known : overview.series.slice(0, ROWS.length);
  const names = namesOf(series);
  const step = stepAt(overview.steps, cursor.value);
  const answer = useQuery('curves', { names, buckets: 100, smoothing: 0 });
  const readings = new Map(
    useQuery('readings', step === undefined ? undefined : { names, step }).data,
  );
  if (step === undefined) return <Empty>No steps yet.</Empty>;
  if (!answer.data) return <Pending answer={answer} />;

  const curves = new Map(answer.data);
  const [from, to] = stepRange(run, overview);
  const scrub = (event: MouseEvent): void => {
    const { left, width } = (event.currentTarget as HTMLElement).getBoundingClientRect();
    moveCursor(Math.round(from + ((event.clientX - left) / width) * (to - from)));
  };
  return (
    <>
      <p class="row muted small">
        <span class="grow" data-testid="step">
          At step {step}
        </span>
        {cursor.value !== 'latest' && step !== overview.steps.at(-1) && (
          <Link
            onClick={() => {
              moveCursor('latest');
            }}
          >
            Latest
          </Link>
        )}
      </p>
      {series.map((info) => {
        const { name, title = name, unit, about } = info;
        const reading = readings.get(name);
        return (
          <figure key={name} title={`${name}\n${about ?? ''}`}>
            <figcaption class="row">
              <span class="grow ellipsis">{title}</span>
              <SeriesMarks series={info} />
              {reading && reading.step !== step && (
                <span class="muted small nowrap">step {reading.step}</span>
              )}
              <strong class="nowrap">{reading ? formatReading(reading.value, unit) : '–'}</strong>
            </figcaption>
            <div class="trace" onClick={scrub}>
              <Sparkline curve={curves.get(name)} range={[from, to]} cursor={step} />
            </div>
          </figure>
        );
      })}
    </>
  );
}

/** The selected run at a glance, at the step that its panel shows. */
export function Dashboard(): VNode {
  const { summary: run, error } = entry.value ?? {};
  const overview = useQuery('overview', run && {});
  if (!run) return error === undefined ? <Loading /> : <Failure>{error}</Failure>;
  return (
    <main>
      <header class="row wrap">
        <h1 class="grow ellipsis">
          <Link
            title="Open the run's panel"
            onClick={() => {
              act('openRun');
            }}
          >
            {run.name}
          </Link>
        </h1>
        <Status run={run} />
      </header>
      {faultsOf(run)
        .slice(0, 3)
        .map(({ id, severity, title }) => (
          <p key={id} class="ellipsis">
            <SeverityIcon severity={severity} />{' '}
            <Link onClick={() => act('showFindings')}>{title}</Link>
          </p>
        ))}
      {overview.data ? (
        <Metrics run={run} overview={overview.data} />
      ) : (
        <Pending answer={overview} />
      )}
    </main>
  );
}
