import { ConfigDocument, MAX_CONFIG_BYTES } from '../config/document';
import { parseOverride } from '../config/override';
import { resolveConfig, type SettingProblem } from '../config/resolve';
import type { Backend, RunConfig } from '../config/schema';
import { settingAt, singleSetting, type Settings } from '../config/settings';
import { describeError, fileError, InputError } from '../runs/io/errors';
import { readText } from '../runs/io/text';

export interface ConfigFlags {
  readonly preset?: string;
  readonly set?: readonly string[];
  readonly seed?: number;
  readonly steps?: number;
  readonly backend?: Backend;
}

/** Settings from one place, which can say where in it a problem lies. */
export interface Layer {
  readonly settings: Settings;
  readonly blame: (problem: SettingProblem) => string | undefined;
}

export function namedLayer(name: string, settings: Settings): Layer {
  const sets = (key: readonly string[]): boolean =>
    settingAt(settings, key.join('.')) !== undefined;
  return { settings, blame: ({ keys }) => (keys.some(sets) ? name : undefined) };
}

export function fileLayer(path: string): Layer {
  const document = new ConfigDocument(readText(path, MAX_CONFIG_BYTES));
  const place = (offset: number): string => `${path}:${document.lineAt(offset)}`;
  const broken = document.syntaxProblems.at(0);
  if (broken) throw fileError(place(broken.offset), broken.message);
  return {
    settings: document.settings,
    blame(problem) {
      const located = document.locate(problem);
      return located && place(located.offset);
    },
  };
}

export function flagLayers({ preset, set = [], seed, steps, backend }: ConfigFlags): Layer[] {
  const flag = (name: string, key: string, value: string | number | undefined): Layer[] =>
    value === undefined ? [] : [namedLayer(`${name} ${value}`, singleSetting(key, value))];
  const overrides = set.map((assignment) => {
    try {
      return namedLayer(`--set ${assignment}`, parseOverride(assignment));
    } catch (error) {
      throw new InputError(`--set ${assignment}: ${describeError(error)}`);
    }
  });
  return [
    ...flag('--preset', 'preset', preset),
    ...overrides,
    ...flag('--seed', 'seed', seed),
    ...flag('--steps', 'trainer.total_training_steps', steps),
    ...flag('--backend', 'trainer.backend', backend),
  ];
}

/** Later layers win. The error names the flag, or the file and line, behind the first problem. */
export function resolveLayers(layers: readonly Layer[]): RunConfig {
  const { config, problems } = resolveConfig(...layers.map((layer) => layer.settings));
  if (config) return config;
  const [problem] = problems;
  const place = layers.map((layer) => layer.blame(problem)).findLast(Boolean);
  const more = problems.length > 1 ? ` (${problems.length - 1} more after this)` : '';
  throw new InputError(`${place ? `${place}: ` : ''}${problem.message}${more}`);
}
