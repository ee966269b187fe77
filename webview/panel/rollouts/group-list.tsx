import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { GroupView } from '../../../src/protocol';
import { formatSigned } from '../../../src/shared/format';
import { Empty } from '../../components/states';
import { UNUSED_LABELS } from './explain';
import { hovered } from './hover';
import { RolloutItem, type ListContext } from './rollout-item';

function Group({ group, ...context }: ListContext & { readonly group: GroupView }): VNode {
  const { prompt, truth, right, size, meanReward, unused, rollouts } = group;
  return (
    <details class={unused ? 'group unused' : 'group'} open data-group={group.id}>
      <summary class="row wrap">
        <span class="codicon codicon-chevron-down twisty" aria-hidden="true" />
        <span class="mono prompt">{prompt ?? `Group ${group.id}`}</span>
        {truth !== undefined && (
          <span class="ellipsis">
            <span class="muted">truth</span> <span class="mono">{truth}</span>
          </span>
        )}
        <span class="grow" />
        {unused && <span class="tag">{UNUSED_LABELS[unused]}</span>}
        {rollouts.length < size && <span class="muted nowrap">{rollouts.length} shown</span>}
        {right !== undefined && (
          <span class="nowrap">
            {right} of {size} right
          </span>
        )}
        {meanReward !== undefined && (
          <span class="muted nowrap">mean {formatSigned(meanReward)}</span>
        )}
      </summary>
      {rollouts.map((rollout) => (
        <RolloutItem key={rollout.index} rollout={rollout} {...context} />
      ))}
    </details>
  );
}

export function GroupList(context: ListContext): VNode {
  const { view } = context;
  const list = useRef<HTMLDivElement>(null);
  const hideHover = (): void => {
    hovered.value = undefined;
  };
  useLayoutEffect(() => hideHover, [view]);
  useLayoutEffect(() => list.current?.scrollTo(0, 0), [view.step, view.split, view.page]);
  return (
    <div
      class="scroll groups"
      ref={list}
      onScroll={hideHover}
      data-step={view.step}
      data-split={view.split}
    >
      {view.groups.length === 0 && (
        <Empty>No rollout of step {view.step} matches the filter.</Empty>
      )}
      {view.groups.map((group) => (
        <Group key={`${view.step} ${view.split} ${group.id}`} group={group} {...context} />
      ))}
    </div>
  );
}
