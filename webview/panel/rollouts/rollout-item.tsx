import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { BatchView, RolloutView } from '../../../src/protocol';
import { clamp } from '../../../src/rl/statistics';
import { formatCount, formatSigned } from '../../../src/shared/format';
import { Icon } from '../../components/icon';
import { Notice } from '../../components/states';
import { Link } from '../../controls/plain';
import { useQuery } from '../../use-query';
import { goToToken, selectedToken, within } from '../state';
import type { ColourScale } from './colours';
import { UNUSED_LABELS } from './explain';
import { hovered } from './hover';
import { Minimap } from './minimap';
import { TokenCard } from './token-card';
import { TokenFlow } from './token-flow';

/** What each group and rollout of the list is drawn with. */
export interface ListContext {
  readonly view: BatchView;
  readonly scale: ColourScale | undefined;
  /** Whether the run has a config file to lead to. */
  readonly linked: boolean;
}

/** `reward +0.67 = score +1.00, overlong −0.33   advantage +0.40   ⚑ overlong` */
function Facts({ rollout }: { readonly rollout: RolloutView }): VNode {
  const {
    correct,
    reward,
    score,
    overlong_reward: penalty = 0,
    advantage,
    length,
    clippedCount,
  } = rollout;
  const named = Object.entries(rollout.reward_parts ?? {}).map(
    ([name, value]) => `${name} ${formatSigned(value)}`,
  );
  const parts = [
    ...(score === undefined
      ? []
      : [`score ${formatSigned(score)}${named.length > 0 ? ` (${named.join(', ')})` : ''}`]),
    ...(score === undefined ? named : []),
    ...(penalty === 0 ? [] : [`overlong ${formatSigned(penalty)}`]),
  ];
  return (
    <div class="row wrap facts-line">
      {correct !== undefined && (
        <Icon
          name={correct ? 'check' : 'close'}
          class={correct ? 'good' : 'bad'}
          label={correct ? 'Right' : 'Wrong'}
        />
      )}
      {reward !== undefined && (
        <span data-testid="reward">
          <span class="muted">reward</span> {formatSigned(reward)}
          {(reward !== score || named.length > 0) && parts.length > 0 && (
            <span class="muted"> = {parts.join(', ')}</span>
          )}
        </span>
      )}
      {advantage !== undefined && (
        <span class="nowrap" data-testid="advantage">
          <span class="muted">advantage</span> {formatSigned(advantage)}
        </span>
      )}
      {length !== undefined && <span class="muted nowrap">{formatCount(length, 'token')}</span>}
      {rollout.overlong && (
        <span class="nowrap" title="It ends inside the penalty zone">
          <Icon name="flag" class="warning" /> overlong
        </span>
      )}
      {rollout.truncated && (
        <span class="nowrap" title="It was cut at the length cap">
          <Icon name="screen-cut" class="warning" /> truncated
        </span>
      )}
      {clippedCount > 0 && <span class="nowrap">{formatCount(clippedCount, 'token')} clipped</span>}
      {rollout.unused === 'filtered' && <span class="tag">{UNUSED_LABELS.filtered}</span>}
    </div>
  );
}

function tokenUnder({ target }: MouseEvent): { token: number; element: HTMLElement } | undefined {
  const element = (target as Element).closest<HTMLElement>('[data-token]');
  return element ? { token: Number(element.dataset.token), element } : undefined;
}

export function RolloutItem({
  rollout,
  view,
  scale,
  linked,
}: ListContext & { readonly rollout: RolloutView }): VNode {
  const { index, length = 0 } = rollout;
  const place = within(selectedToken.value, view);
  const selected = place?.rollout === index && place.token < length ? place.token : undefined;

  const [opened, setOpened] = useState(false);
  const previewed = rollout.tokens?.ids.length ?? 0;
  const wantsAll = previewed < length && (opened || (selected ?? 0) >= previewed);
  const whole = useQuery(
    'rollout',
    wantsAll ? { step: view.step, split: view.split, index, pass: view.pass } : undefined,
    '',
  );
  const tokens = whole.data?.tokens ?? rollout.tokens;
  const shown = tokens?.ids.length ?? 0;

  const item = useRef<HTMLElement>(null);
  useEffect(() => {
    if (selected === undefined) return;
    const token = item.current?.querySelector('.token.selected');
    token?.closest('details')?.setAttribute('open', '');
    item.current?.scrollIntoView({ block: 'nearest' });
    token?.scrollIntoView({ block: 'nearest' });
  }, [place, shown]);

  const select = (token: number): void => {
    hovered.value = undefined;
    if (wantsAll) setOpened(true);
    goToToken(view, { rollout: index, token: clamp(token, 0, length - 1) });
  };
  const card = (token: number): VNode | undefined =>
    tokens && token < shown ? (
      <TokenCard
        rollout={rollout}
        tokens={tokens}
        token={token}
        signals={view.signals}
        linked={linked}
      />
    ) : undefined;

  const onKeyDown = (event: KeyboardEvent): void => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.key === 'Enter' && selected === undefined && event.target === event.currentTarget)
      select(0);
    else if (event.key === 'Escape' && selected !== undefined) selectedToken.value = null;
    else if (by !== undefined && selected !== undefined) select(selected + by);
    else return;
    event.preventDefault();
  };
  const onClick = (event: MouseEvent): void => {
    const token = tokenUnder(event)?.token;
    if (token === undefined || getSelection()?.isCollapsed === false) return;
    if (token === selected) selectedToken.value = null;
    else select(token);
  };
  const onMouseOver = (event: MouseEvent): void => {
    const under = tokenUnder(event);
    const content = under && under.token !== selected ? card(under.token) : undefined;
    hovered.value = under && content && { anchor: under.element.getBoundingClientRect(), content };
  };

  return (
    <article class={rollout.unused ? 'rollout unused' : 'rollout'} ref={item} data-rollout={index}>
      <Facts rollout={rollout} />
      {whole.data && tokens && scale && (
        <Minimap tokens={tokens} scale={scale} selected={selected} onPick={select} />
      )}
      {tokens ? (
        <div
          class={whole.data ? 'response whole' : 'response'}
          tabIndex={0}
          role="group"
          aria-label="Response. Enter selects a token, and the arrow keys move."
          {...{ onKeyDown, onClick, onMouseOver }}
          onMouseLeave={() => (hovered.value = undefined)}
        >
          <TokenFlow
            tokens={tokens}
            length={length}
            penaltyAfter={view.limits.penaltyAfter}
            scale={scale}
            selected={selected}
          />
        </div>
      ) : (
        <div class="response">{rollout.response}</div>
      )}
      {whole.error && <Notice error>{whole.error}</Notice>}
      {shown < length && (
        <Link
          onClick={() => {
            setOpened(true);
          }}
        >
          Show all {formatCount(length, 'token')}
        </Link>
      )}
      {selected !== undefined && card(selected)}
    </article>
  );
}
