import type { ComponentChildren, VNode } from 'preact';
import { Spinner } from '../controls/toolkit';
import type { Answer } from '../use-query';
import { Icon } from './icon';

interface TextProps {
  readonly children: ComponentChildren;
}

export function Loading({ children }: Partial<TextProps>): VNode {
  return (
    <div class="message" role="status">
      <Spinner />
      {children}
    </div>
  );
}

export function Empty({ children }: TextProps): VNode {
  return (
    <div class="message">
      <Icon name="info" />
      <p>{children}</p>
    </div>
  );
}

export function Failure({ children }: TextProps): VNode {
  return (
    <div class="message" role="alert">
      <Icon name="error" class="bad" />
      <p>{children}</p>
    </div>
  );
}

/** What stands in for an answer that has not come, or has failed. */
export function Pending({ answer }: { readonly answer: Answer<unknown> }): VNode {
  return answer.error === undefined ? <Loading /> : <Failure>{answer.error}</Failure>;
}

export function Notice({ error, children }: TextProps & { readonly error?: boolean }): VNode {
  return (
    <div class={error ? 'notice error' : 'notice'} role="status">
      <Icon name={error ? 'error' : 'warning'} class={error ? 'bad' : 'warning'} />
      <p>{children}</p>
    </div>
  );
}
