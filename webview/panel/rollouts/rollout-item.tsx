import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { BatchView, RolloutView } from '../../../src/protocol';
import { clamp } from '../../../src/rl/statistics';
import { formatCount, formatSigned } from '../../../src/shared/format';

import { Notice } from '../../components/states';
import { Link } from '../../controls/plain';
import { useQuery } from '../../use-query';
import { changes, goToToken, selectedToken, within } from '../state';
import { TAKES_ARROWS } from '../timeline';
import type { ColourScale } from './colours';
import { Facts } from './facts';
import { hovered } from './hover';
import { Minimap } from './minimap';
import { TokenCard } from './token-card';
import { TokenFlow } from './token-flow';
import { Turns } from './turns';

const LIKELY_IN_VIEW = 4;

/** What each group and rollout of the list is drawn with. */
export interface ListContext {
  readonly view: BatchView;
  readonly scale: ColourScale | undefined;
  /** Whether the run has a config file to lead to. */
  readonly linked: boolean;
  /** It shrinks when what-if opens. */
  readonly listHeight: number;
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
  listHeight,
}: ListContext & { readonly rollout: RolloutView }): VNode {
  const { index, length = 0 } = rollout;
  const place = within(selectedToken.value, view);
  const selected = place?.rollout === index && place.token < length ? place.token : undefined;

  const [opened, setOpened] = useState(false);
  const previewed = rollout.tokens?.text.length ?? 0;
  const wantsAll = rollout.tokens
    ? previewed < length && (opened || (selected ?? 0) >= previewed)
    : opened;
  const whole = useQuery(
    'rollout',
    wantsAll
      ? {
          step: view.step,
          split: view.split,
          index,
          pass: view.pass,
          signal: scale?.signal.id,
          changes: changes.value ?? undefined,
        }
      : undefined,
    '',
  );
  const tokens = whole.data?.tokens ?? rollout.tokens;
  const shown = tokens?.text.length ?? 0;
  useEffect(() => {
    if (wantsAll) setOpened(true);
  }, [wantsAll]);
  // An opened response keeps its colours until its values for another signal arrive.
  const drawnWith = useRef(scale);
  if (!whole.outdated || !whole.data) drawnWith.current = scale;

  const item = useRef<HTMLElement>(null);
  const reveal = (): void => {
    if (selected === undefined) return;
    const token = item.current?.querySelector('.token.selected');
    token?.closest('details')?.setAttribute('open', '');
    item.current?.scrollIntoView({ block: 'nearest' });
    // The card sticks to the list's lower edge, and must not cover its token.
    const room = item.current?.querySelector('.token-card')?.clientHeight ?? 0;
    item.current?.closest<HTMLElement>('.groups')?.style.setProperty('--card', `${room}px`);
    token?.scrollIntoView({ block: 'nearest' });
  };
  useEffect(reveal, [place, shown, selected === undefined ? 0 : listHeight]);

  const select = (token: number): void => {
    hovered.value = undefined;
    goToToken(view, { rollout: index, token: clamp(token, 0, length - 1) });
  };
  const card = (token: number, onShown?: () => void): VNode => (
    <TokenCard key={`${view.step} ${index}`} {...{ view, rollout, token, linked, onShown }} />
  );

  // Wherever the focus is, and ahead of the timeline, which would move a step.
  useLayoutEffect(() => {
    if (selected === undefined) return undefined;
    const onKey = (event: KeyboardEvent): void => {
      const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const keeps = event.key === 'Escape' ? 'vscode-dropdown[open]' : `${TAKES_ARROWS}, .scrubber`;
      if (
        (event.target as Element).closest(keeps) ||
        event.altKey ||
        event.ctrlKey ||
        event.metaKey
      )
        return;
      if (event.key === 'Escape') selectedToken.value = null;
      else if (by !== undefined) select(selected + by);
      else return;
      event.preventDefault();
    };
    document.addEventListener('keydown', onKey, true);
    return () => document.removeEventListener('keydown', onKey, true);
  });
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Enter' && selected === undefined && event.target === event.currentTarget)
      select(0);
  };
  const onClick = (event: MouseEvent): void => {
    const token = tokenUnder(event)?.token;
    if (token === undefined || getSelection()?.isCollapsed === false) return;
    if (token === selected) selectedToken.value = null;
    else select(token);
  };
  const onMouseOver = (event: MouseEvent): void => {
    const under = tokenUnder(event);
    // Between lines, the last card stays.
    if (!under) return;
    const anchor = under.element.getBoundingClientRect();
    hovered.value = under.token === selected ? undefined : { anchor, content: card(under.token) };
  };

  return (
    <article class={rollout.unused ? 'rollout unused' : 'rollout'} ref={item} data-rollout={index}>
      <Facts rollout={rollout} />
      {whole.data && tokens && drawnWith.current && (
        <Minimap tokens={tokens} scale={drawnWith.current} selected={selected} onPick={select} />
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
            leading={view.groups[0].rollouts.slice(0, LIKELY_IN_VIEW).includes(rollout)}
            tokens={tokens}
            length={length}
            penaltyAfter={view.limits.penaltyAfter}
            scale={drawnWith.current}
            selected={selected}
          />
        </div>
      ) : (
        <div class={whole.data ? 'response text whole' : 'response text'}>
          <Turns turns={(whole.data ?? rollout).turns ?? []} />
        </div>
      )}
      {whole.error && <Notice error>{whole.error}</Notice>}
      {(tokens ? shown < length : rollout.cut && !whole.data) && (
        <Link
          onClick={() => {
            setOpened(true);
            item.current?.querySelector<HTMLElement>('.response')?.focus({ preventScroll: true });
          }}
        >
          Show all{' '}
          {rollout.characters === undefined
            ? formatCount(length, 'token')
            : formatCount(rollout.characters, 'character')}
        </Link>
      )}
      {selected !== undefined && card(selected, reveal)}
      {(rollout.ref_response ?? rollout.ref_reward) !== undefined && (
        <div class="reference muted">
          <span class="small nowrap">
            reference {rollout.ref_reward !== undefined && formatSigned(rollout.ref_reward)}
          </span>
          <div class="response text">
            {rollout.ref_response !== undefined && (
              <Turns turns={[{ role: '', content: rollout.ref_response }]} />
            )}
          </div>
        </div>
      )}
    </article>
  );
}
