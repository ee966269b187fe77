import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { WhatIf, WhatIfMetric } from '../../../src/protocol';
import { formatNumber, formatShare, formatSteps } from '../../../src/shared/format';
import { Icon } from '../../components/icon';
import { Notice } from '../../components/states';
import { Chip, Link } from '../../controls/plain';
import { inEditor, request } from '../../host';
import { cursor } from '../../run-state';
import { useQuery } from '../../use-query';
import { batchVersion, trainedAt } from '../batches';
import { changes, holdCursor, type RunProps } from '../state';
import { Controls } from './controls';
import './what-if.css';

const LABELS: Readonly<Partial<Record<WhatIfMetric, string>>> = {
  loss: 'loss',
  'clip-high': 'high',
  'clip-low': 'low',
  'clip-dual': 'dual',
  reward: 'reward',
  margin: 'margin',
};

/** Opens and closes the bar. */
export function WhatIfChip({ step }: { readonly step: number }): VNode {
  const toggle = (): void => {
    // The cursor may have moved on from `step`, whose view stays until the next arrives.
    if (!changes.value) holdCursor({ step: cursor.value === 'latest' ? step : cursor.value });
    changes.value = changes.value ? null : {};
  };
  return (
    <Chip
      pressed={changes.value !== null}
      title="Recompute this step with different settings"
      onClick={toggle}
    >
      <Icon name="settings" /> What if
    </Chip>
  );
}

function Metrics({ result: { rows, flipped } }: { readonly result: WhatIf }): VNode {
  return (
    <p class="row wrap what-if-metrics">
      {rows.map(({ concept, name, logged, reproduced = logged, changed = reproduced }) => {
        const format = (value = NaN): string =>
          concept.startsWith('clip') ? formatShare(value) : formatNumber(value, 4);
        const label = LABELS[concept];
        return (
          label && (
            <span
              key={concept}
              class="nowrap"
              data-figure={concept}
              title={`${name}\nlogged ${logged ?? 'nothing'}\nrecomputed ${reproduced ?? 'nothing'}`}
            >
              <span class="muted">{label}</span> {format(reproduced)}
              {format(changed) !== format(reproduced) && <strong> → {format(changed)}</strong>}
            </span>
          )
        );
      })}
      {flipped !== undefined && (
        <span
          class="nowrap"
          data-figure="flipped"
          title="Rollouts whose advantage changes sign, including changes to or from 0"
        >
          <span class="muted">sign flips</span> {flipped}
        </span>
      )}
    </p>
  );
}

function Apply({ run, result }: Pick<RunProps, 'run'> & { readonly result: WhatIf }): VNode {
  const [copied, setCopied] = useState<number>();
  const hasConfig = inEditor && run.configPath !== undefined && !run.sweep;
  const copy = (place: number): void => {
    const { text } = result.arguments[place];
    if (text !== '') void request('copy', { text });
    setCopied(place);
  };
  return (
    <span class="row wrap">
      {hasConfig && (
        <Link onClick={() => void request('applyChanges', { changes: result.changes })}>
          Write to config
        </Link>
      )}
      {result.arguments.map(
        ({ framework }, place) =>
          (framework !== undefined || !hasConfig) && (
            <Link key={place} onClick={() => copy(place)}>
              {framework === undefined ? 'Copy as --set' : `Copy for ${framework}`}
            </Link>
          ),
      )}
      <Link onClick={() => (changes.value = {})}>Reset</Link>
      {copied !== undefined && (
        <span class="muted" role="status">
          {result.arguments.at(copied)?.notes.join(' ')}
        </span>
      )}
    </span>
  );
}

export function WhatIfBar({ run, overview, step }: RunProps): VNode | null {
  const address = trainedAt(run, overview, step);
  const wanted = changes.value;
  const { data, error, outdated } = useQuery(
    'whatIf',
    wanted ? { ...address, changes: wanted } : undefined,
    batchVersion(run, address),
  );
  const bar = useRef<HTMLElement>(null);
  // It lies before the button that opens it, so Tab would lead away from it.
  useEffect(() => {
    if (document.activeElement?.matches('button:focus-visible:not([role=tab])'))
      bar.current?.querySelector('input')?.focus();
  }, [Boolean(data)]);
  if (!wanted) return null;
  if (error) return <Notice error>{error}</Notice>;
  if (!data)
    return (
      <p class="what-if muted">
        {data === null ? `Step ${step} has no training rollouts to recompute.` : 'Recomputing…'}
      </p>
    );
  return (
    <section class="what-if" aria-label="What if" aria-busy={outdated} ref={bar}>
      <Controls logged={data.settings} wanted={wanted} cap={data.cap} />
      <Metrics result={data} />
      <p class="row wrap small">
        <span class="grow muted" data-testid="agreement" title={data.limits.join('\n')}>
          {data.agrees && (
            <>
              <Icon name="check" class="good" /> Recomputed metrics match the log.{' '}
            </>
          )}
          This is one batch
          {(data.step !== step || data.lastStep !== step) &&
            `, of ${formatSteps(data.step, data.lastStep)},`}{' '}
          with its logged log-probs, not a forecast.
        </span>
        {Object.keys(data.changes).length > 0 && <Apply run={run} result={data} />}
      </p>
      {(data.agrees !== true || !('overlong_len' in data.settings)) &&
        data.limits.map((limit) => (
          <p key={limit} class="small muted">
            {limit}
          </p>
        ))}
    </section>
  );
}
