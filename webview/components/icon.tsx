import type { VNode } from 'preact';

interface IconProps {
  readonly name: string;
  readonly class?: string;
  /** For an icon that carries meaning of its own. */
  readonly label?: string;
}

export function Icon({ name, class: extra = '', label }: IconProps): VNode {
  const classes = `codicon codicon-${name} ${extra}`;
  return label ? (
    <span class={classes} role="img" aria-label={label} title={label} />
  ) : (
    <span class={classes} aria-hidden="true" />
  );
}
