// The first page of `rollscope view`. In the editor, the Runs tree does this job.

import { signal } from '@preact/signals';
import { groups, sort } from 'd3-array';
import type { VNode } from 'preact';
import { faultsOf, runKind, sweepState } from '../../src/present/status';
import type { RunEntry } from '../../src/protocol';
import { formatCount, formatSigned } from '../../src/shared/format';
import { addressOf } from '../browser/address';
import { SeverityIcon } from '../components/severity';
import { Empty, Loading } from '../components/states';
import { Status } from '../components/status';
import { Button, SearchField } from '../controls/toolkit';
import { onHostEvent } from '../host';
import { entries } from '../run-state';
import { matchesWords } from '../series';

const filter = signal('');
const selected = signal<readonly string[]>([]);
const hasArrived = signal(false);
onHostEvent(({ type }) => {
  if (type === 'runs') hasArrived.value = true;
});

function toggle(path: string): void {
  selected.value = selected.value.includes(path)
    ? selected.value.filter((other) => other !== path)
    : [...selected.value, path];
}

function RunRow({ entry: { path, summary, error } }: { readonly entry: RunEntry }): VNode {
  if (!summary)
    return (
      <tr>
        <td />
        <td class="bad" colSpan={6}>
          {error}
        </td>
      </tr>
    );
  const fault = faultsOf(summary).at(0);
  return (
    <tr data-testid="run">
      <td>
        <input
          type="checkbox"
          aria-label={`Select ${summary.name}`}
          checked={selected.value.includes(path)}
          onChange={() => toggle(path)}
        />
      </td>
      <td>
        <a href={addressOf([path])}>{summary.name}</a>
      </td>
      <td>{runKind(summary)}</td>
      <td>
        <Status run={summary} />
      </td>
      <td>{summary.reward !== undefined && formatSigned(summary.reward)}</td>
      <td>
        {fault && <SeverityIcon severity={fault.severity} />} {fault?.title}
      </td>
      <td class="muted small path">{path}</td>
    </tr>
  );
}

/** One run, or the runs of a sweep under a link that compares them. */
function Section({ runs }: { readonly runs: readonly RunEntry[] }): VNode {
  const sweep = runs[0].summary?.sweep;
  return (
    <tbody class={sweep && 'sweep'}>
      {sweep && (
        <tr>
          <td />
          <td colSpan={6}>
            <a href={addressOf(runs.map(({ path }) => path))} title="Compare the sweep's runs">
              <strong>{sweep.name}</strong>
            </a>{' '}
            <span class="muted">
              sweep, {sweepState(runs.flatMap(({ summary }) => summary ?? [])).description}
            </span>
          </td>
        </tr>
      )}
      {runs.map((entry) => (
        <RunRow key={entry.path} entry={entry} />
      ))}
    </tbody>
  );
}

export function RunList(): VNode {
  if (!hasArrived.value) return <Loading />;
  const shown = entries.value.filter(({ path, summary }) =>
    matchesWords(`${summary?.name ?? ''} ${path}`, filter.value),
  );
  const sections = groups(
    sort(shown, ({ summary }) => summary?.sweep?.place ?? 0),
    ({ path, summary }) => summary?.sweep?.folder ?? path,
  ).sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }));
  return (
    <main>
      <div class="row title">
        <h1>{formatCount(entries.value.length, 'run')}</h1>
        <SearchField
          label="Filter runs"
          placeholder="Filter by name or path"
          value={filter.value}
          onInput={(text) => (filter.value = text)}
        />
        <Button
          icon="diff-multiple"
          label="Compare selected"
          disabled={selected.value.length < 2}
          onClick={() => location.assign(addressOf(selected.value))}
        />
      </div>
      {entries.value.length === 0 ? (
        <Empty>No runs here yet. New runs appear as they start.</Empty>
      ) : (
        <div class="scroll">
          <table class="run-list">
            <thead>
              <tr>
                <td />
                {['Run', 'Kind', 'Status', 'Reward', 'Top finding', 'Path'].map((title) => (
                  <th key={title}>{title}</th>
                ))}
              </tr>
            </thead>
            {sections.map(([key, runs]) => (
              <Section key={key} runs={runs} />
            ))}
          </table>
        </div>
      )}
    </main>
  );
}
