import type { VNode } from 'preact';
import type { SeriesInfo } from '../../src/protocol';
import { Icon } from './icon';

/** Says that Rollscope worked a series out, or that it is easily misread. */
export function SeriesMarks({
  series: { derived, caution },
}: {
  readonly series: Pick<SeriesInfo, 'derived' | 'caution'>;
}): VNode {
  return (
    <>
      {derived && (
        <span
          class="tag"
          title="The trainer did not log this metric. Rollscope computed it from other logged data."
        >
          derived
        </span>
      )}
      {caution && <Icon name="info" class="muted" label={caution} />}
    </>
  );
}
