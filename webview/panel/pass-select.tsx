import type { VNode } from 'preact';
import type { PassChoice } from '../../src/protocol';
import { Select } from '../controls/toolkit';
import { pass } from './state';

/** Which of the times that each rollout was trained on to look at. */
export function PassSelect({
  view,
}: {
  readonly view: { readonly passCount: number; readonly pass: PassChoice };
}): VNode | null {
  if (view.passCount < 2) return null;
  const passes = Array.from({ length: view.passCount }, (_, i) => ({
    value: i,
    label: `Pass ${i + 1}`,
  }));
  return (
    <Select<PassChoice>
      label="Pass"
      choices={[{ value: 'all', label: 'All passes' }, ...passes]}
      value={view.pass}
      onChange={(chosen) => (pass.value = chosen)}
    />
  );
}
