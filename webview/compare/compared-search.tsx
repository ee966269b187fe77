import type { VNode } from 'preact';
import { request } from '../host';
import { entries } from '../run-state';
import { SearchView } from '../search/search-view';
import { styleAt } from './run-styles';
import { placeOf } from './sets';

/** One query over the training rollouts of every run, such as the `prompt=` that follows a prompt. */
export function ComparedSearch(): VNode {
  const runs = entries.value.map(({ summary, path }, run) => ({
    ...styleAt(placeOf(run)),
    label: summary?.name ?? path,
  }));
  const last = Math.max(1, ...entries.value.map(({ summary }) => summary?.lastStep ?? 0));
  return (
    <SearchView
      runs={runs}
      split="train"
      range={[0, last]}
      step={-Infinity}
      onPick={() => undefined}
      onOpen={({ run, step }) => void request('openCompared', { run, step })}
    />
  );
}
