import { configKeys } from '../config/keys';
import { presetNamed } from '../config/presets';
import { resolveConfig } from '../config/resolve';
import { flattenSettings, settingAt } from '../platform/settings';
import type { RunInfo } from '../run/run';

export interface SettingRow {
  /** Dotted. */
  readonly key: string;
  /** As JSON. */
  readonly value: string;
  /** The preset's value, where the run departs from it. */
  readonly presetValue: string | undefined;
  readonly description: string | undefined;
}

export function settingRows({ config = {}, origin }: RunInfo): SettingRow[] {
  const known = origin === 'own' ? presetNamed(config.preset) : undefined;
  const preset = known && resolveConfig({ preset: config.preset }).config;
  return flattenSettings(config).map(([key, setting]) => {
    const value = JSON.stringify(setting);
    // A clip bound that is null means clip_ratio.
    const standIn = setting === null ? key : key.replace(/_(low|high)$/, '');
    const usual = preset && (settingAt(preset, key) ?? settingAt(preset, standIn));
    return {
      key,
      value,
      presetValue:
        usual === undefined || JSON.stringify(usual) === value ? undefined : JSON.stringify(usual),
      description: preset && configKeys().find(({ path }) => path === key)?.description,
    };
  });
}
