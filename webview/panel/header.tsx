import type { VNode } from 'preact';
import type { RunSummary } from '../../src/protocol';
import { formatEngine } from '../../src/shared/format';
import { Notice } from '../components/states';
import { Status } from '../components/status';
import { Button, IconButton } from '../controls/toolkit';
import { act } from '../host';

export function Header({ run }: { readonly run: RunSummary }): VNode {
  return (
    <header>
      <div class="row title">
        <h1 class="ellipsis" title={run.path}>
          {run.name}
        </h1>
        {run.algorithm && <span class="badge">{run.algorithm.toUpperCase()}</span>}
        <Status run={run} />
        <span class="muted grow ellipsis" title={run.engineNote ?? 'The engine that trained it'}>
          {run.engine && formatEngine(run.engine)}
        </span>
        {run.logPath && (
          <IconButton
            icon="output"
            label="Show Run Log"
            onClick={() => {
              act('showRunLog');
            }}
          />
        )}
        {run.status === 'running' && (
          <Button
            icon="debug-stop"
            label={run.stopping ? 'End Now…' : 'Stop'}
            onClick={() => {
              act('stopRun');
            }}
          />
        )}
        {run.resumable && (
          <Button
            icon="debug-continue"
            label="Resume"
            onClick={() => {
              act('resumeRun');
            }}
          />
        )}
      </div>
      {run.status === 'failed' && (
        <Notice error>{run.error ?? 'The trainer failed. Its log may say why.'}</Notice>
      )}
      {run.status === 'interrupted' && (
        <Notice>
          The trainer is gone, and did not say why. Every finished step is here.
          {run.resumable && ' Resume goes on from the last checkpoint.'}
        </Notice>
      )}
      {run.notices.map((notice) => (
        <Notice key={notice}>{notice}</Notice>
      ))}
    </header>
  );
}
