import type { VNode } from 'preact';
import type { ChangeName, Changes } from '../../../src/protocol';
import { LOSS_AGG_MODES } from '../../../src/rl/aggregation';
import { formatNumber } from '../../../src/shared/format';
import { Slider } from '../../controls/plain';
import { Checkbox, Select } from '../../controls/toolkit';
import { changes } from '../state';

interface ControlsProps {
  /** A setting that is absent has no control. */
  readonly logged: Changes;
  readonly wanted: Changes;
  readonly cap: number | undefined;
}

type NumberName = {
  [N in ChangeName]-?: NonNullable<Changes[N]> extends number ? N : never;
}[ChangeName];

export function Controls({ logged, wanted, cap = 1 }: ControlsProps): VNode {
  const now = { ...logged, ...wanted };
  const set = (more: Changes): void => void (changes.value = { ...wanted, ...more });
  const slider = (
    name: NumberName,
    label: string,
    min: number,
    max: number,
    step: number,
  ): VNode | undefined => {
    const was = logged[name];
    const value = now[name] ?? 0;
    // The far end of a bound that was off turns it off again.
    const top = was === Infinity ? max : Math.max(max, was ?? 0);
    return was === undefined ? undefined : (
      <label class="row nowrap" title={`${name} was ${was}`}>
        <span class="muted">{label}</span>
        <Slider
          label={label}
          min={min}
          max={top}
          step={step}
          value={Math.min(value, top)}
          onInput={(moved) => set({ [name]: moved === top && was === Infinity ? was : moved })}
        />
        <span class={value === was ? 'value' : 'value changed'}>
          {value === Infinity || (name === 'tis_imp_ratio_cap' && value <= 0)
            ? 'off'
            : formatNumber(value, 4)}
        </span>
      </label>
    );
  };
  // GSPO's bounds are a hundredth of PPO's.
  const reach = Math.min(
    1,
    10 ** Math.ceil(Math.log10(2 * Math.max(logged.clip_ratio_high ?? 1, 1e-4))),
  );
  return (
    <div class="what-if-controls">
      {slider('clip_ratio_low', 'Lower clip', 0, reach, reach / 100)}
      {slider('clip_ratio_high', 'Upper clip', 0, reach, reach / 100)}
      {slider('clip_ratio_c', 'Dual clip', 1.05, 10, 0.05)}
      {slider('tis_imp_ratio_cap', 'Importance weight cap', 0, 5, 0.05)}
      {logged.loss_agg_mode && (
        <Select
          label="Aggregation"
          choices={LOSS_AGG_MODES.map((mode) => ({ value: mode, label: mode }))}
          value={now.loss_agg_mode ?? logged.loss_agg_mode}
          onChange={(mode) => set({ loss_agg_mode: mode })}
        />
      )}
      {'norm_adv_by_std_in_grpo' in logged && (
        <Checkbox
          label="Normalise by group std"
          checked={now.norm_adv_by_std_in_grpo ?? false}
          onChange={(on) => set({ norm_adv_by_std_in_grpo: on })}
        />
      )}
      {'overlong_enable' in logged && (
        <Checkbox
          label="Overlong penalty"
          checked={now.overlong_enable ?? false}
          onChange={(on) => set({ overlong_enable: on })}
        />
      )}
      {now.overlong_enable && slider('overlong_len', 'Overlong buffer', 1, cap, 1)}
      {now.overlong_enable && slider('overlong_penalty_factor', 'Penalty factor', 0, 4, 0.05)}
    </div>
  );
}
