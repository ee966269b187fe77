import type { VNode } from 'preact';
import type { RolloutView } from '../../../src/protocol';
import { formatCount, formatSigned } from '../../../src/shared/format';
import { Icon } from '../../components/icon';
import { UNUSED_LABELS } from './explain';

/** `reward +0.67 = score +1.00, overlong −0.33   advantage +0.40   ⚑ overlong` */
export function Facts({ rollout }: { readonly rollout: RolloutView }): VNode {
  const {
    correct,
    reward,
    score,
    overlong_reward: penalty = 0,
    advantage,
    length,
    clippedCount,
  } = rollout;
  const named = Object.entries(rollout.reward_parts ?? {}).map(
    ([name, value]) => `${name} ${formatSigned(value)}`,
  );
  const penalised = penalty === 0 ? [] : [`overlong ${formatSigned(penalty)}`];
  // Only a sum that is known to hold gets an equals sign.
  const sum =
    score !== undefined && reward !== score && Math.abs(score + penalty - (reward ?? NaN)) < 1e-6;
  const scored = score === undefined || reward === score ? [] : [`score ${formatSigned(score)}`];
  const aside = sum ? named : [...scored, ...named, ...penalised];
  return (
    <div class="row wrap facts-line">
      {correct !== undefined && (
        <Icon
          name={correct ? 'check' : 'close'}
          class={correct ? 'good' : 'bad'}
          label={correct ? 'Right' : 'Wrong'}
        />
      )}
      {reward !== undefined && (
        <span data-testid="reward">
          <span class="muted">reward</span> {formatSigned(reward)}
          {sum && <span class="muted"> = {[...scored, ...penalised].join(', ')}</span>}
          {aside.length > 0 && <span class="muted"> ({aside.join(', ')})</span>}
        </span>
      )}
      {advantage !== undefined && (
        <span class="nowrap" data-testid="advantage">
          <span class="muted">advantage</span> {formatSigned(advantage)}
        </span>
      )}
      {length !== undefined && <span class="muted nowrap">{formatCount(length, 'token')}</span>}
      {rollout.characters !== undefined && (
        <span class="muted nowrap">{formatCount(rollout.characters, 'character')}</span>
      )}
      {rollout.extra?.map((field) => (
        <span key={field} class="muted ellipsis">
          {field}
        </span>
      ))}
      {rollout.overlong && (
        <span class="nowrap" title="It ends inside the penalty zone">
          <Icon name="flag" class="warning" /> overlong
        </span>
      )}
      {rollout.truncated && (
        <span class="nowrap" title="It was cut at the length cap">
          <Icon name="screen-cut" class="warning" /> truncated
        </span>
      )}
      {clippedCount > 0 && <span class="nowrap">{formatCount(clippedCount, 'token')} clipped</span>}
      {rollout.unused === 'filtered' && <span class="tag">{UNUSED_LABELS.filtered}</span>}
    </div>
  );
}
