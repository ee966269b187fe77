import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { GroupView } from '../../../src/protocol';
import { formatSigned } from '../../../src/shared/format';
import { Empty } from '../../components/states';
import { IconButton } from '../../controls/toolkit';
import { startSearch } from '../../search/state';
import { useSize } from '../../use-size';
import { tab } from '../state';
import { UNUSED_LABELS } from './explain';
import { hovered } from './hover';
import { RolloutItem, type ListContext } from './rollout-item';
import { visibleControls } from './token-text';
import { Turns } from './turns';

/** A longer prompt shows as one line, and whole on request. */
const SHORT_PROMPT = 100;

function Group({ group, ...context }: ListContext & { readonly group: GroupView }): VNode {
  const {
    prompt,
    promptKey,
    dataSource,
    truth,
    right,
    size,
    meanReward,
    margin,
    replayedFrom,
    unused,
    rollouts,
  } = group;
  // A replayed group holds only what was drawn, so its share and its mean would mislead.
  const whole = size > 1 && replayedFrom === undefined;
  const items = rollouts.map((rollout) => (
    <RolloutItem key={rollout.index} rollout={rollout} {...context} />
  ));
  const follow = (): void => {
    void startSearch(`prompt=${promptKey ?? ''}`, context.view.split, 1);
    tab.value = 'Search';
  };
  if (prompt.length === 0 && size === 1) return <>{items}</>;
  const question =
    (prompt.findLast(({ role }) => role === 'user') ?? prompt.at(-1))?.content ??
    `Group ${group.id}`;
  const short = prompt.length <= 1 && question.length <= SHORT_PROMPT && !question.includes('\n');
  return (
    <details class={unused ? 'group unused' : 'group'} open data-group={group.id}>
      <summary class="row wrap">
        <span class="codicon codicon-chevron-down twisty" aria-hidden="true" />
        <span class={short ? 'mono prompt' : 'mono prompt ellipsis grow'}>
          {visibleControls(question.slice(0, 400))}
        </span>
        {truth !== undefined && (
          <span class="ellipsis truth" title={truth}>
            <span class="muted">ground truth</span>{' '}
            <span class="mono">{visibleControls(truth)}</span>
          </span>
        )}
        {promptKey && (
          <span class="follow" onClick={(event) => event.preventDefault()}>
            <IconButton icon="history" label="Show this prompt across all steps" onClick={follow} />
          </span>
        )}
        {short && <span class="grow" />}
        {dataSource && <span class="tag">{visibleControls(dataSource)}</span>}
        {replayedFrom !== undefined && (
          <span class="tag">
            replayed from {group.id.startsWith('log') ? "the log's " : ''}step {replayedFrom}
          </span>
        )}
        {unused && unused !== 'not-drawn' && <span class="tag">{UNUSED_LABELS[unused]}</span>}
        {rollouts.length < size && <span class="muted nowrap">{rollouts.length} shown</span>}
        {right !== undefined && whole && (
          <span class="nowrap">
            {right} of {size} correct
          </span>
        )}
        {margin !== undefined && (
          <span class="nowrap" data-testid="margin">
            <span class="muted">margin</span> {formatSigned(margin)}
          </span>
        )}
        {meanReward !== undefined && margin === undefined && whole && (
          <span class="muted nowrap">mean {formatSigned(meanReward)}</span>
        )}
      </summary>
      {!short && (
        <details class="rollout whole-prompt">
          <summary class="muted small">Full prompt</summary>
          <div class="response text">
            <Turns turns={prompt} />
          </div>
        </details>
      )}
      {margin === undefined ? items : <div class="pair">{items}</div>}
    </details>
  );
}

export function GroupList(props: Omit<ListContext, 'listHeight'>): VNode {
  const { view } = props;
  const list = useRef<HTMLDivElement>(null);
  const context = { ...props, listHeight: useSize(list).height };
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
