import type { VNode } from 'preact';
import type { ConceptId, Overview, RunSummary } from '../../src/protocol';
import { formatShare, formatSigned } from '../../src/shared/format';
import { Empty, Failure, Loading, Pending } from '../components/states';
import { Tabs } from '../controls/plain';
import { cursor, entry, stepAt } from '../run-state';
import { namesOf, seriesOf } from '../series';
import { useQuery } from '../use-query';
import { ClippingTab } from './clipping/clipping-tab';
import { ConfigTab } from './config-tab';
import { CurvesTab } from './curves/curves-tab';
import { Header } from './header';
import { RolloutsTab } from './rollouts/rollouts-tab';
import { tab, TABS, type RunProps, type Tab } from './state';
import { Timeline } from './timeline';

const VIEWS: Readonly<Record<Tab, (props: RunProps) => VNode>> = {
  Curves: CurvesTab,
  Rollouts: RolloutsTab,
  Clipping: ClippingTab,
  Config: ConfigTab,
};

const GLANCE: readonly { concept: ConceptId; label: string; format: (value: number) => string }[] =
  [
    { concept: 'reward', label: 'reward', format: formatSigned },
    { concept: 'overlong', label: 'overlong', format: formatShare },
    { concept: 'clip-fraction', label: 'clipped', format: formatShare },
  ];

/** The step's headline figures, in view on every tab. */
function Glance({ overview, step }: RunProps): VNode {
  const series = seriesOf(
    overview,
    GLANCE.map(({ concept }) => concept),
  );
  const { data = [] } = useQuery('readings', { names: namesOf(series), step });
  const readings = new Map(data);
  return (
    <p class="row glance" data-testid="glance">
      {GLANCE.map(({ concept, label, format }) => {
        const info = series.find((candidate) => candidate.concept === concept);
        const reading = info && readings.get(info.name);
        return (
          reading?.step === step && (
            <span key={concept} class="nowrap" title={`${info?.name ?? ''}\n${info?.about ?? ''}`}>
              <span class="muted">{label}</span> {format(reading.value)}
            </span>
          )
        );
      })}
    </p>
  );
}

function Body({ run, overview }: { readonly run: RunSummary; readonly overview: Overview }): VNode {
  const step = stepAt(overview.steps, cursor.value);
  if (step === undefined) {
    return run.status === 'running' ? (
      <Loading>Waiting for the first step…</Loading>
    ) : (
      <Empty>This run ended before its first step.</Empty>
    );
  }
  const props = { run, overview, step };
  const View = VIEWS[tab.value];
  return (
    <>
      <Timeline {...props} />
      <nav class="row wrap tab-bar">
        <Tabs tabs={TABS} current={tab.value} onChange={(chosen) => (tab.value = chosen)} />
        <Glance {...props} />
      </nav>
      <div class="tab-body" role="tabpanel" aria-label={tab.value}>
        <View {...props} />
      </div>
    </>
  );
}

export function Panel(): VNode {
  const { summary: run, error } = entry.value ?? {};
  const overview = useQuery('overview', run && {});
  if (!run) return error === undefined ? <Loading /> : <Failure>{error}</Failure>;
  return (
    <main>
      <Header run={run} />
      {overview.data ? <Body run={run} overview={overview.data} /> : <Pending answer={overview} />}
    </main>
  );
}
