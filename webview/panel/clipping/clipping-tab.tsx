import type { VNode } from 'preact';
import type { ClippingView } from '../../../src/protocol';
import { formatCount, formatSteps } from '../../../src/shared/format';
import { Empty, Pending } from '../../components/states';
import { Link } from '../../controls/plain';
import { seriesOf } from '../../series';
import { useQuery } from '../../use-query';
import { batchVersion, trainedAt } from '../batches';
import { CLIP_MARKS, HELD_STATES } from '../clip-marks';
import { PassSelect } from '../pass-select';
import { loneText } from '../rollouts/token-text';
import { changes, openRollouts, pass, TRAIN, type RunProps } from '../state';
import { WhatIfChip } from '../what-if/what-if-bar';
import { ClipCurves } from './clip-curves';
import { RatioHistogram, RatioScatter } from './ratio-charts';

const RULES = new Map([
  ['vanilla', 'Past a bound, a token is clipped only if its advantage pushes it further.'],
  ['gspo', "In GSPO, all of a rollout's tokens share one ratio, and are clipped together."],
  ['cispo', "In CISPO, a bound holds a token's weight, and the token keeps its gradient."],
]);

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
      <ClipCurves {...props} />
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
