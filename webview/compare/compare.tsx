import type { VNode } from 'preact';
import { runKind } from '../../src/shared/status';
import { Loading, Notice } from '../components/states';
import { Status } from '../components/status';
import { Link, Tabs } from '../controls/plain';
import { request } from '../host';
import { keep } from '../kept';
import { entries } from '../run-state';
import { ComparedConfig } from './compared-config';
import { ComparedCurves } from './compared-curves';
import { RunKey, runLabel } from './run-styles';

const TABS = ['Curves', 'Config'] as const;
const tab = keep<(typeof TABS)[number]>('tab', 'Curves');

export function Compare(): VNode {
  const runs = entries.value;
  if (runs.length === 0) return <Loading />;
  return (
    <main>
      <h1 class="title row">Comparing {runs.length} runs</h1>
      <ul class="legend-list">
        {runs.map(({ path, summary }, run) => (
          <li key={path} class="row">
            <RunKey run={run} />
            <span class="ellipsis">
              <Link title={`Open ${path}`} onClick={() => void request('openCompared', { run })}>
                {runLabel(run)}
              </Link>
            </span>
            {summary && <span class="badge">{runKind(summary)}</span>}
            {summary && <Status run={summary} />}
          </li>
        ))}
      </ul>
      {runs
        .flatMap(({ summary }) => summary?.notices ?? [])
        .slice(0, 3)
        .map((notice) => (
          <Notice key={notice}>{notice}</Notice>
        ))}
      <nav class="row tab-bar">
        <Tabs tabs={TABS} current={tab.value} onChange={(chosen) => (tab.value = chosen)} />
      </nav>
      <div class="tab-body" role="tabpanel" aria-label={tab.value}>
        {tab.value === 'Curves' ? <ComparedCurves /> : <ComparedConfig />}
      </div>
    </main>
  );
}
