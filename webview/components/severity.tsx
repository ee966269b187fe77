import type { VNode } from 'preact';
import type { Severity } from '../../src/protocol';
import { Icon } from './icon';

const LOOKS: Readonly<Record<Severity, { name: string; class: string }>> = {
  critical: { name: 'error', class: 'bad' },
  warning: { name: 'warning', class: 'warning' },
  note: { name: 'info', class: 'muted' },
};

export function SeverityIcon({ severity }: { readonly severity: Severity }): VNode {
  return <Icon {...LOOKS[severity]} label={severity} />;
}
