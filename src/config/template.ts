import { configKeys } from './keys';
import { resolveConfig } from './resolve';
import type { RunConfig } from './schema';
import { isSettings, mergeSettings, settingAt, singleSetting, type Settings } from './settings';

/** The settings that people change first. Completion offers the rest. */
const SHOWN = [
  'preset',
  'seed',
  'data.max_response_length',
  'rollout.n',
  'actor.optim.lr',
  'actor.clip_ratio_low',
  'actor.clip_ratio_high',
  'actor.loss_agg_mode',
  'algorithm.filter_groups.enable',
  'reward_model.overlong_buffer.len',
  'reward_model.overlong_buffer.penalty_factor',
  'trainer.total_training_steps',
];

function print(settings: Settings, prefix: string, indent: string): string {
  const entries = Object.entries(settings).map(([name, value]) => {
    const path = prefix + name;
    const key = `${indent}  "${name}": `;
    if (isSettings(value)) return key + print(value, `${path}.`, `${indent}  `);
    const about = configKeys().find((known) => known.path === path)?.description ?? '';
    return `${indent}  // ${about}\n${key}${JSON.stringify(value)}`;
  });
  return `{\n${entries.join(',\n')}\n${indent}}`;
}

/** The text of a new config file, with the preset's own values. */
export function configTemplate(preset: RunConfig['preset']): string {
  const { config = {} } = resolveConfig({ preset });
  // A clip bound that is null is written as the number that stands in for it.
  const valueOf = (path: string): unknown =>
    settingAt(config, path) ?? settingAt(config, path.replace(/_(low|high)$/, ''));
  const shown = mergeSettings(...SHOWN.map((path) => singleSetting(path, valueOf(path))));
  return `${print(shown, '', '')}\n`;
}
