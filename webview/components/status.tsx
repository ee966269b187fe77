import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import { describeState, shownStatus, statusIcon } from '../../src/present/status';
import type { RunSummary } from '../../src/protocol';
import { formatAge, formatDuration } from '../../src/shared/format';
import { Icon } from './icon';

const now = signal(Date.now() / 1000);
setInterval(() => (now.value = Date.now() / 1000), 1000);

function Age({ time }: { readonly time: number }): VNode {
  return (
    <span class="muted" title={`The last record is from ${new Date(time * 1000).toLocaleString()}`}>
      {formatAge(time, now.value)}
    </span>
  );
}

/** `running 42/80 38 s left`, or for another trainer's log `step 97/210 3 min ago`. */
export function Status({ run }: { readonly run: RunSummary }): VNode {
  return (
    <span class="row nowrap" data-testid="status">
      <span>
        <Icon name={statusIcon(run)} class={`status-${shownStatus(run)}`} /> {describeState(run)}
      </span>
      {run.secondsLeft !== undefined && (
        <span class="muted">{formatDuration(run.secondsLeft)} left</span>
      )}
      {run.lastRecordTime !== undefined && <Age time={run.lastRecordTime} />}
    </span>
  );
}
