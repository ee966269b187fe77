import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { ClippingView, Overview, SeriesInfo } from '../../../src/protocol';
import { formatCount, formatShare, formatSteps } from '../../../src/shared/format';
import { hoverStep, zoomRange } from '../../charts/state';
import { ResetZoom, StepChart } from '../../charts/step-chart';
import { Empty, Pending } from '../../components/states';
import { Link } from '../../controls/plain';
import { namesOf, seriesOf, stepRange } from '../../series';
import { theme } from '../../theme';
import { useQuery } from '../../use-query';
import { batchVersion, trainedAt } from '../batches';
import { CLIP_MARKS, HELD_STATES } from '../clip-marks';

import { PassSelect } from '../pass-select';
import { loneText } from '../rollouts/token-text';
import { changes, holdCursor, openRollouts, pass, TRAIN, type RunProps } from '../state';
import { WhatIfChip } from '../what-if/what-if-bar';
import { BoundsOverSteps } from './bounds-chart';
import { RatioHistogram, RatioScatter } from './ratio-charts';

const RULES = new Map([
  ['vanilla', 'Past a bound, a token is clipped only if its advantage pushes it further.'],
  ['gspo', "In GSPO, all of a rollout's tokens share one ratio, and are clipped together."],
  ['cispo', "In CISPO, a bound holds a token's weight, and the token keeps its gradient."],
]);

const DASHES = { both: [], high: [], low: [5, 2], dual: [1, 2] } as const;

/** A trainer that does not log the two bounds apart has them as one line. */
function fractionsOf(overview: Overview): (SeriesInfo & { state: keyof typeof DASHES })[] {
  const apart = HELD_STATES.flatMap((state) =>
    seriesOf(overview, [`clip-${state}`]).map((series) => ({ state, ...series })),
  );
  const together = seriesOf(overview, ['clip-fraction']).map((series) => ({
    state: 'both' as const,
    ...series,
  }));
  return apart.some(({ state }) => state === 'high') ? apart : [...together, ...apart];
}

function FractionsOverSteps({ run, overview, step }: RunProps): VNode {
  const held = fractionsOf(overview);
  const names = namesOf(held);
  const answer = useQuery('curves', {
    names,
    range: zoomRange.value ?? undefined,
    buckets: 600,
    smoothing: 0,
  });
  const readings = useQuery('readings', { names, step: hoverStep.value ?? step }).data ?? [];
  const colours = theme.value;
  const lines = useMemo(() => {
    const curves = new Map(answer.data);
    return held.flatMap(({ state, name }) => {
      const curve = curves.get(name);
      return curve
        ? [
            {
              curve,
              colour: state === 'both' ? colours.line : colours.clip[state],
              dash: [...DASHES[state]],
            },
          ]
        : [];
    });
  }, [answer.data, colours]);

  return (
    <figure class="card wide">
      <figcaption class="row wrap">
        <h3 title="The share of tokens that each bound held, as a mean over the step's updates">
          Clip fractions
        </h3>
        <span class="grow muted small">{readings.length > 0 && `step ${readings[0][1].step}`}</span>
        <ResetZoom />
        {held.map(({ state, name, about }) => {
          const reading = new Map(readings).get(name);
          return (
            <span
              key={state}
              class="nowrap"
              title={`${name}\n${about ?? ''}`}
              data-testid={`fraction-${state}`}
            >
              <span class={`line-key clip-${state}`} />{' '}
              <span class="muted">{state === 'both' ? 'high or low' : state}</span>{' '}
              {reading ? formatShare(reading.value) : '–'}
            </span>
          );
        })}
      </figcaption>
      {answer.data ? (
        <StepChart
          label="Clip fractions over steps"
          lines={lines}
          unit="share"
          range={stepRange(run, overview)}
          log={false}
          step={step}
          onPick={holdCursor}
          onOpen={(point) => openRollouts(point.step, TRAIN)}
        />
      ) : (
        <Pending answer={answer} />
      )}
    </figure>
  );
}

function MostClipped({ view }: { readonly view: ClippingView }): VNode {
  if (view.mostClipped.length === 0) return <p class="muted">No token was clipped at this step.</p>;
  return (
    <table class="figures-table most-clipped">
      <thead>
        <tr>
          <th>Token</th>
          {HELD_STATES.map((state) => (
            <th key={state}>
              <span class={`clip-${state}`}>{CLIP_MARKS[state]}</span> {state}
            </th>
          ))}
          <th>Times trained on</th>
        </tr>
      </thead>
      <tbody>
        {view.mostClipped.map(({ text, special, counts, first }) => (
          <tr key={`${first.rollout} ${first.token}`}>
            <td class="mono">
              <Link
                title="Open where it was first clipped"
                onClick={() => {
                  openRollouts(view.step, TRAIN, first);
                }}
              >
                {loneText(text, special)}
              </Link>
            </td>
            {HELD_STATES.map((state) => (
              <td key={state} class={counts[state] === 0 ? 'muted' : ''}>
                {counts[state]}
              </td>
            ))}
            <td>{counts.none + counts.high + counts.low + counts.dual}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function StepClipping({ view }: { readonly view: ClippingView }): VNode {
  const { none, high, low, dual } = view.counts;
  const total = none + high + low + dual;

  return (
    <>
      <div class="row wrap wide step-heading">
        <h2>{formatSteps(view.step, view.lastStep).replace('s', 'S')}</h2>
        <span class="grow" data-testid="clip-counts" title="A token counts once in each pass">
          {high + low + dual} of {formatCount(total, 'token')} clipped{' '}
          <span class="muted nowrap">
            ({high} high, {low} low, {dual} dual)
          </span>
        </span>
        <WhatIfChip step={view.step} />
        <PassSelect view={view} />
      </div>
      <figure class="card tall">
        <figcaption>
          <h3>Ratios</h3>
          <p class="muted small">
            {RULES.get(view.settings.loss) ?? 'Your own loss says which tokens it clipped.'}
          </p>
        </figcaption>
        <RatioHistogram view={view} />
      </figure>
      <figure class="card tall">
        <figcaption>
          <h3>Old probability against ratio</h3>
          <p class="muted small">
            Likely tokens have no room to rise.{' '}
            {view.points.length < total ? 'This is a sample. ' : ''}Click one to open it.
          </p>
        </figcaption>
        <RatioScatter view={view} />
      </figure>
      <section class="card tokens">
        <h3>Most clipped tokens</h3>
        <MostClipped view={view} />
      </section>
    </>
  );
}

export function ClippingTab(props: RunProps): VNode {
  const address = trainedAt(props.run, props.overview, props.step);
  const answer = useQuery(
    'clipping',
    { ...address, pass: pass.value, changes: changes.value ?? undefined },
    batchVersion(props.run, address),
  );
  return (
    <div class="scroll clipping">
      {fractionsOf(props.overview).length > 0 && <FractionsOverSteps {...props} />}
      <BoundsOverSteps {...props} />
      {answer.data ? (
        <StepClipping view={answer.data} />
      ) : (
        <div class="wide">
          {answer.data === null ? (
            <Empty>
              {props.run.sources
                ? "This log does not hold each token's log-probs through the updates, so it has no ratios to show. Copy Recording Code adds them to the next run."
                : seriesOf(props.overview, ['held-out-loss', 'margin']).length > 0
                  ? 'Training on fixed data has no ratios, and clips nothing.'
                  : `Step ${props.step} recorded no updates with a loss that Rollscope can run, so it has no ratios to show.`}
            </Empty>
          ) : (
            <Pending answer={answer} />
          )}
        </div>
      )}
    </div>
  );
}
