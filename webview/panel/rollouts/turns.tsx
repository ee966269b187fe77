import type { VNode } from 'preact';
import type { Message } from '../../../src/protocol';
import { visibleControls } from './token-text';

/** Text with no tokens. The turns of a conversation are labelled, and fold. A system prompt starts folded. */
export function Turns({ turns }: { readonly turns: readonly Message[] }): VNode {
  return (
    <>
      {turns.map(({ role, content }, i) =>
        role === '' ? (
          <div key={i}>
            {content === '' ? <span class="muted">(empty)</span> : visibleControls(content)}
          </div>
        ) : (
          <details
            key={i}
            class={`turn ${role === 'assistant' ? '' : 'context'}`}
            open={role !== 'system'}
          >
            <summary>{role}</summary>
            <div>{visibleControls(content)}</div>
          </details>
        ),
      )}
    </>
  );
}
