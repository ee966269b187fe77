import type { VNode } from 'preact';
import type { RunSummary } from '../../src/protocol';
import { formatDuration, formatProgress } from '../../src/shared/format';
import { STATUS_ICONS, statusWord } from '../../src/shared/status';
import { Icon } from './icon';

/** `running 42/80 38 s left` */
export function Status({ run }: { readonly run: RunSummary }): VNode {
  return (
    <span class="row nowrap" data-testid="status">
      <span>
        <Icon name={STATUS_ICONS[run.status]} class={`status-${run.status}`} /> {statusWord(run)}{' '}
        {formatProgress(run)}
      </span>
      {run.secondsLeft !== undefined && (
        <span class="muted">{formatDuration(run.secondsLeft)} left</span>
      )}
    </span>
  );
}
