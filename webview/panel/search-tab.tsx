import type { VNode } from 'preact';
import type { StepRange } from '../../src/protocol';
import { formatShare, formatSigned } from '../../src/shared/format';
import { Empty, Pending } from '../components/states';
import { Link } from '../controls/plain';
import { SearchView } from '../search/search-view';
import { phraseRanges, search, startSearch } from '../search/state';
import { stepRange } from '../series';
import { theme } from '../theme';
import { useQuery } from '../use-query';
import { howToRecordRollouts } from './recording';
import { visibleControls } from './rollouts/token-text';
import { holdCursor, openRollout, split, type RunProps } from './state';

function RangeInput({
  label,
  range,
  onChange,
}: {
  readonly label: string;
  readonly range: StepRange;
  readonly onChange: (range: StepRange) => void;
}): VNode {
  const input = (end: 0 | 1): VNode => (
    <input
      class="step-input"
      type="number"
      min={0}
      aria-label={`${label}, ${end === 0 ? 'first' : 'last'} step`}
      value={range[end]}
      onChange={({ currentTarget: { valueAsNumber: step } }) => {
        if (Number.isFinite(step))
          onChange(end === 0 ? [step, Math.max(step, range[1])] : [Math.min(step, range[0]), step]);
      }}
    />
  );
  return (
    <span class="row nowrap">
      <span class="muted">{label}</span> {input(0)} – {input(1)}
    </span>
  );
}

function Phrases({
  steps,
  onPick,
}: {
  readonly steps: Float64Array;
  readonly onPick: (phrase: string) => void;
}): VNode {
  const tenth = Math.ceil(steps.length / 10);
  const [from, to] = phraseRanges.value ?? [
    [steps[0], steps[tenth - 1]],
    [steps[steps.length - tenth], steps[steps.length - 1]],
  ];
  const answer = useQuery('phrases', { from, to }, '');
  const { phrases = [], responses = [0, 0] } = answer.data ?? {};
  return (
    <section data-testid="phrases">
      <div class="row wrap">
        <h2
          class="grow nowrap"
          title={`Based on ${responses[0]} responses in the earlier range and ${responses[1]} in the later range`}
        >
          Phrases that became more frequent
        </h2>
        <RangeInput
          label="from steps"
          range={from}
          onChange={(range) => (phraseRanges.value = [range, to])}
        />
        <RangeInput
          label="to steps"
          range={to}
          onChange={(range) => (phraseRanges.value = [from, range])}
        />
      </div>
      {!answer.data && <Pending answer={answer} />}
      {answer.data && phrases.length === 0 && (
        <p class="muted">No phrase became significantly more frequent.</p>
      )}
      {phrases.length > 0 && (
        <table class="metrics-table">
          <thead>
            <tr>
              <th>Phrase</th>
              <th>Before</th>
              <th>After</th>
              <th title="The mean advantage of the responses that contain the phrase, in both step ranges and between them">
                Mean advantage
              </th>
            </tr>
          </thead>
          <tbody>
            {phrases.map(({ phrase, before, after, advantage }) => (
              <tr key={phrase}>
                <td class="mono">
                  <Link title="Search all steps for this phrase" onClick={() => onPick(phrase)}>
                    {visibleControls(phrase)}
                  </Link>
                </td>
                <td>{formatShare(before, 2)}</td>
                <td>{formatShare(after, 2)}</td>
                <td>{advantage === undefined ? '–' : formatSigned(advantage)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}

export function SearchTab({ run, overview, step }: RunProps): VNode {
  const source =
    overview.rolloutSteps.find((each) => each.split === split.value) ?? overview.rolloutSteps.at(0);
  if (!source) return <Empty>{howToRecordRollouts(run)}</Empty>;
  const open = ({ step: at, rollout }: { step: number; rollout?: number }): void => {
    const { query = '', split: searched = source.split } = search.value ?? {};
    openRollout(at, searched, rollout, query);
  };
  return (
    <SearchView
      runs={[{ colour: theme.value.line, label: run.name }]}
      split={source.split}
      range={stepRange(run, overview)}
      step={step}
      onPick={(at) => holdCursor({ step: at })}
      onOpen={open}
    >
      {source.steps.length > 1 && (
        <Phrases
          steps={source.steps}
          onPick={(phrase) => void startSearch(`"${phrase}"`, source.split, 1)}
        />
      )}
    </SearchView>
  );
}
