import type { VNode } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import type { BatchView, Params } from '../../../src/protocol';
import { formatCount, formatNumber, formatSteps } from '../../../src/shared/format';
import { Icon } from '../../components/icon';
import { Empty, Notice, Pending } from '../../components/states';
import { Chip } from '../../controls/plain';
import { IconButton } from '../../controls/toolkit';
import { request } from '../../host';
import { theme } from '../../theme';
import { useQuery, type Answer } from '../../use-query';
import { batchFor, batchVersion } from '../batches';
import { howToRecordRollouts } from '../recording';
import * as state from '../state';
import { BatchMapView } from './batch-map';
import { colourScale } from './colours';
import { DerivedNote, DistributionsView } from './distributions';
import { GroupList } from './group-list';
import { Hover } from './hover';
import './rollouts.css';
import { ClipKeys } from './token-card';
import { OrderSelect, Toolbar } from './toolbar';

function NextClipped({ view }: { readonly view: BatchView }): VNode {
  const [problem, setProblem] = useState<{ view: BatchView; text: string }>();
  const next = async (): Promise<void> => {
    try {
      const place = await request('nextClipped', {
        step: view.step,
        split: view.split,
        query: state.query.value,
        order: state.order.value,
        pass: view.pass,
        changes: state.changes.value ?? undefined,
        from: state.within(state.selectedToken.value, view),
      });
      if (place) state.goToToken(view, place);
      else setProblem({ view, text: 'No clipped token matches the filter' });
    } catch (error) {
      setProblem({ view, text: (error as Error).message });
    }
  };
  return (
    <Chip title="Go to the next clipped token" onClick={() => void next()}>
      <Icon name="arrow-down" /> {problem?.view === view ? problem.text : 'Next clipped'}
    </Chip>
  );
}

function ListBar({ view, cursor }: { readonly view: BatchView; readonly cursor: number }): VNode {
  const { counts, page, pages, firstGroup, groups, groupCount, step, lastStep, split } = view;
  const turn = (by: number) => (): void => {
    state.holdCursor(view);
    state.listPosition.value = { step, split, value: { page: page + by } };
  };
  const all = formatCount(counts.all, 'rollout');
  const heldOut = split !== state.TRAIN;
  const about = [
    counts.shown < counts.all ? `${formatNumber(counts.shown)} of ${all}` : all,
    counts.shown === counts.all &&
      counts.used !== undefined &&
      `${formatNumber(counts.used)} trained`,
    counts.shown === counts.all &&
      counts.replayed !== undefined &&
      `${formatNumber(counts.replayed)} replayed`,
    heldOut && 'held-out',
    (heldOut || step !== cursor || lastStep !== step) && formatSteps(step, lastStep),
  ];
  return (
    <div class="row wrap list-bar">
      <span class="grow ellipsis muted" data-testid="counts">
        {about.filter(Boolean).join(', ')}
      </span>
      {Boolean(counts.clipped ?? view.clipsUncounted) && <NextClipped view={view} />}
      <OrderSelect view={view} />
      {pages > 1 && (
        <span class="row nowrap pager">
          <IconButton
            icon="chevron-left"
            label="Previous groups"
            disabled={page === 0}
            onClick={turn(-1)}
          />
          <span title="Groups">
            {groups.length > 1 && `${firstGroup + 1}–`}
            {firstGroup + groups.length} of {formatNumber(groupCount)}
          </span>
          <IconButton
            icon="chevron-right"
            label="Next groups"
            disabled={page === pages - 1}
            onClick={turn(1)}
          />
        </span>
      )}
    </div>
  );
}

/** A huge step is shown first, and its clipped rollouts are counted afterwards. */
function useClipCount(
  { data, outdated }: Answer<BatchView | null>,
  version: string | undefined,
): BatchView | undefined {
  const view = data ?? undefined;
  const asked = useRef<Params<'clippedRollouts'> | undefined>(undefined);
  if (!outdated)
    asked.current = view?.clipsUncounted
      ? {
          step: view.step,
          split: view.split,
          pass: view.pass,
          changes: state.changes.value ?? undefined,
        }
      : undefined;
  const count = useQuery('clippedRollouts', asked.current, version);
  const clipped = count.outdated ? undefined : (count.data ?? undefined);
  return useMemo(
    () => (view?.clipsUncounted ? { ...view, counts: { ...view.counts, clipped } } : view),
    [view, clipped],
  );
}

export function RolloutsTab({ run, overview, step }: state.RunProps): VNode {
  const address = batchFor(overview, step, state.split.value, run.origin !== 'own');
  const answer = useQuery(
    'batch',
    address && {
      ...address,
      query: state.query.value,
      order: state.order.value,
      pass: state.pass.value,
      signal: state.colourBy.value,
      changes: state.changes.value ?? undefined,
      at: state.within(state.listPosition.value, address) ?? { page: 0 },
    },
    address && batchVersion(run, address),
  );
  const view = useClipCount(answer, address && batchVersion(run, address));
  const colouring = view?.colouring;
  const { dark } = theme.value;
  const scale = useMemo(
    () => colouring && colourScale(colouring.signal, colouring.reach, dark),
    [colouring, dark],
  );

  if (run.sources && overview.rolloutSteps.length === 0)
    return <Empty>{howToRecordRollouts(run)}</Empty>;
  if (run.command !== undefined && run.stoppable && overview.rolloutSteps.length === 0)
    return <Empty>Waiting for the first rollouts…</Empty>;
  if (!address || answer.data === null) return <Empty>Step {step} has no rollouts on disk.</Empty>;
  return (
    <ClipKeys.Provider value={run.clipKeys}>
      <Toolbar overview={overview} view={view} scale={scale} />
      {view?.notices.map((notice) => (
        <Notice key={notice}>{notice}</Notice>
      ))}
      {view ? (
        <div class="batch">
          {colouring && scale && <BatchMapView view={view} map={colouring.map} scale={scale} />}
          {view.distributions && <DistributionsView {...view.distributions} />}
          <div class="list">
            <ListBar view={view} cursor={step} />
            <DerivedNote view={view} />
            <GroupList view={view} scale={scale} linked={state.linked.value} />
          </div>
        </div>
      ) : (
        <Pending answer={answer} />
      )}
      <Hover />
    </ClipKeys.Provider>
  );
}
