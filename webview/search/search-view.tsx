// The search box and its results, for one run or for several.
import type { ComponentChildren, VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Curve, StepMatches, Unit } from '../../src/protocol';
import { formatCount, formatShare, formatSigned } from '../../src/shared/format';
import { StepChart, type Line } from '../charts/step-chart';
import { Notice } from '../components/states';
import { Link } from '../controls/plain';
import { Button, SearchField } from '../controls/toolkit';
import { visibleControls } from '../panel/rollouts/token-text';
import { QUERY_HELP } from '../query-help';
import './search.css';
import { cancelSearch, search, searchText, startSearch, type Search } from './state';

const MOST_HITS = 60;

interface SearchViewProps {
  /** How each run is drawn and named. */
  readonly runs: readonly (Omit<Line, 'curve'> & { readonly label: string })[];
  readonly split: string;
  readonly range: readonly [number, number];
  readonly step: number;
  readonly onPick: (step: number) => void;
  readonly onOpen: (hit: { run: number; step: number; rollout?: number }) => void;
  /** Below the results. */
  readonly children?: ComponentChildren;
}

function curveOf(
  found: readonly StepMatches[],
  of: (matches: StepMatches) => number | undefined,
): Curve {
  const points = found.filter((matches) => of(matches) !== undefined);
  return {
    step: Float64Array.from(points, ({ step }) => step),
    value: Float64Array.from(points, (matches) => of(matches) ?? NaN),
    smoothed: undefined,
    superseded: [],
  };
}

const CHARTS: readonly {
  title: string;
  unit: Unit | undefined;
  of: (matches: StepMatches) => number | undefined;
}[] = [
  {
    title: 'Share of rollouts that match',
    unit: 'share',
    of: ({ matches, total }) => matches / total,
  },
  { title: 'Mean reward of matches', unit: undefined, of: ({ reward }) => reward },
];

function Charts({
  found,
  runs,
  range,
  step,
  onPick,
  onOpen,
}: SearchViewProps & Pick<Search, 'found'>): VNode {
  const styles = JSON.stringify(runs);
  const lines = useMemo(
    () =>
      CHARTS.map(({ of }) => found.map((own, run) => ({ ...runs[run], curve: curveOf(own, of) }))),
    [found, styles],
  );
  return (
    <div class="cards">
      {CHARTS.map(({ title, unit }, i) => (
        <figure key={title} class="card">
          <figcaption>
            <h3>{title}</h3>
          </figcaption>
          <StepChart
            label={`${title}, over steps`}
            lines={lines[i]}
            {...{ unit, range, step }}
            log={false}
            onPick={(point) => onPick(point.step)}
            onOpen={(point) => onOpen({ run: point.line, step: point.step })}
          />
        </figure>
      ))}
    </div>
  );
}

function Sources({ found }: Pick<Search, 'found'>): VNode | null {
  const totals = new Map<string, [matches: number, total: number]>();
  for (const [name, matches, total] of found.flat().flatMap(({ sources }) => sources)) {
    const [a, b] = totals.get(name) ?? [0, 0];
    totals.set(name, [a + matches, b + total]);
  }
  if (totals.size < 2) return null;
  return (
    <table class="metrics-table" data-testid="sources">
      <thead>
        <tr>
          <th>Data source</th>
          <th>Matches</th>
          <th>Share</th>
        </tr>
      </thead>
      <tbody>
        {[...totals].map(([name, [matches, total]]) => (
          <tr key={name}>
            <td class="mono">{name}</td>
            <td>
              {matches} of {total}
            </td>
            <td>{formatShare(matches / total)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Results({ result, ...props }: SearchViewProps & { readonly result: Search }): VNode {
  const { found, state, stepsLeft } = result;
  const all = found.flat();
  const sum = (field: 'matches' | 'total'): number =>
    all.reduce((total, matches) => total + matches[field], 0);
  const hits = found
    .flatMap((own, run) =>
      own.flatMap(({ step, hits: first }) => first.map((hit) => ({ run, step, ...hit }))),
    )
    .sort((a, b) => a.step - b.step);
  const progress = {
    running: `, ${stepsLeft} steps to go`,
    cancelled: ', cancelled before the end',
    done: '',
  }[state];
  const stride = Math.ceil(hits.length / MOST_HITS);
  return (
    <>
      <p data-testid="search-summary" role="status">
        {sum('matches').toLocaleString('en-US')} of {formatCount(sum('total'), 'rollout')} match
        {hits.length > 0 && `, the first at step ${hits[0].step}`}
        {progress}.
      </p>
      {hits.length > 0 && <Charts {...props} found={found} />}
      <Sources found={found} />
      <ul class="hits">
        {hits
          .filter((_, i) => i % stride === 0)
          .map(({ run, step, index, reward, excerpt }) => (
            <li key={`${run} ${step} ${index}`} class="row">
              <Link
                title={props.runs[run].label}
                onClick={() => props.onOpen({ run, step, rollout: index })}
              >
                step {step}
              </Link>
              {found.length > 1 && (
                <span class="muted ellipsis run-name">{props.runs[run].label}</span>
              )}
              <span class="muted nowrap">{reward !== undefined && formatSigned(reward)}</span>
              <span class="grow ellipsis mono" title={visibleControls(excerpt)}>
                {visibleControls(excerpt)}
              </span>
            </li>
          ))}
      </ul>
    </>
  );
}

export function SearchView(props: SearchViewProps): VNode {
  const result = search.value;
  const start = (): void => void startSearch(searchText.value, props.split, props.runs.length);
  return (
    <>
      <div class="row toolbar" onKeyDown={({ key }) => key === 'Enter' && start()}>
        <SearchField
          label="Search all steps"
          placeholder='Search all steps: reward<0 overlong "some text" /regex/'
          help={QUERY_HELP}
          value={searchText.value}
          onInput={(text) => (searchText.value = text)}
        />
        {result?.state === 'running' ? (
          <Button label="Cancel" onClick={cancelSearch} />
        ) : (
          <Button label="Search" onClick={start} />
        )}
      </div>
      {result?.error && <Notice error>{result.error}</Notice>}
      {result?.notices.slice(0, 3).map((notice) => (
        <Notice key={notice}>{notice}</Notice>
      ))}
      <div class="scroll search">
        {result && !result.error && <Results {...props} result={result} />}
        {props.children}
      </div>
    </>
  );
}
