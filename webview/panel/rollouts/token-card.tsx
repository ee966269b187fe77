import { createContext, type VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { RolloutView, RunSummary, SignalInfo, TokenView } from '../../../src/protocol';
import { CLIP_STATES } from '../../../src/rl/losses/policy-loss';
import { formatNumber } from '../../../src/shared/format';
import { Link } from '../../controls/plain';
import { request } from '../../host';
import { CLIP_MARKS } from '../clip-marks';
import { explainPass, explainUntrained } from './explain';
import { loneText } from './token-text';

/** These differ from pass to pass, and are given with each. */
const PER_PASS = new Set(['ratio', 'gradient']);
const DIGITS = 4;

export const ClipKeys = createContext<RunSummary['clipKeys'] | undefined>(undefined);

interface TokenCardProps {
  readonly rollout: RolloutView;
  readonly tokens: TokenView;
  readonly token: number;
  readonly signals: readonly SignalInfo[];
  /** Whether a setting's name can lead to the config file. */
  readonly linked: boolean;
}

function Figure({
  id,
  label,
  value,
}: {
  readonly id: string;
  readonly label: string;
  readonly value: number;
}): VNode {
  return (
    <span class="nowrap">
      <span class="muted">{label}</span> <span data-figure={id}>{formatNumber(value, DIGITS)}</span>
    </span>
  );
}

/** A token's numbers, and in a sentence what each pass did with it. */
export function TokenCard({ rollout, tokens, token, signals, linked }: TokenCardProps): VNode {
  const untrained = explainUntrained(rollout, token);
  const keys = useContext(ClipKeys);
  // There, NaN stands for a value that nobody computed.
  const mayLack = rollout.replayed_from !== undefined || untrained !== undefined;
  const advantage = tokens.signals.advantage?.[token] ?? NaN;
  return (
    <div class="token-card">
      <div class="row wrap">
        <strong class="mono">{loneText(tokens.text[token], tokens.special.includes(token))}</strong>
        <span class="muted nowrap">
          token {token + 1} of {rollout.length}
          {tokens.ids[token] >= 0 && `, id ${tokens.ids[token]}`}
        </span>
      </div>
      <div class="row wrap figures">
        {signals.map(({ id, label }) => {
          const value = PER_PASS.has(id) ? undefined : tokens.signals[id]?.[token];
          return (
            value !== undefined &&
            !(Number.isNaN(value) && mayLack) && (
              <Figure
                key={id}
                id={id}
                label={label.replace(/^\p{Lu}(?!\p{Lu})/u, (c) => c.toLowerCase())}
                value={value}
              />
            )
          );
        })}
      </div>
      {untrained && <p class="pass">{untrained}</p>}
      {!untrained &&
        tokens.passes.map((pass, i) => {
          const { sentence, bound } = explainPass(pass, token, advantage);
          const setting = bound && keys?.[bound];
          const state = CLIP_STATES[pass.clip[token]];
          return (
            <div key={i} class="pass" data-clip={state}>
              <div class="row wrap figures">
                <span class="nowrap">
                  Epoch {pass.settings.epoch + 1}, update {pass.settings.update + 1}
                </span>
                <Figure
                  id="new-probability"
                  label="probability"
                  value={Math.exp(pass.logProb[token])}
                />
                <Figure id="ratio" label="ratio" value={pass.ratio[token]} />
                {rollout.sampling_weight !== undefined && (
                  <Figure id="sampling-weight" label="sampling weight" value={pass.weight} />
                )}
                <Figure id="gradient" label="gradient weight" value={pass.gradientWeight[token]} />
              </div>
              <p class={bound ? '' : 'muted'}>
                {bound && <span class={`clip-${state}`}>{CLIP_MARKS[state]} </span>}
                {sentence}{' '}
                {setting && linked && (
                  <Link onClick={() => void request('revealSetting', { key: setting })}>
                    {setting}
                  </Link>
                )}
                {setting && !linked && <span class="muted">({setting})</span>}
              </p>
            </div>
          );
        })}
    </div>
  );
}
