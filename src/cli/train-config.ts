import { dirname, resolve } from 'node:path';
import { namesCommand, type CommandConfig } from '../config/command';
import { ConfigDocument, MAX_CONFIG_BYTES } from '../config/document';
import { parseOverride } from '../config/override';
import { anchored, missingInputs } from '../config/paths';
import { resolveConfig, type SettingProblem } from '../config/resolve';
import type { Backend, RunConfig } from '../config/schema';
import { describeError, fileError, InputError } from '../platform/errors';
import { settingAt, singleSetting, type Settings } from '../platform/settings';
import { readText } from '../platform/text';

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

/** A config file, whose paths start from its folder. */
export class ConfigFile {
  readonly document: ConfigDocument;

  constructor(private readonly path: string) {
    this.document = new ConfigDocument(readText(path, MAX_CONFIG_BYTES));
    const broken = this.document.syntaxProblems.at(0);
    if (broken) throw fileError(this.place(broken.offset), broken.message);
  }

  /** Undefined for a config of Rollscope's own trainer. */
  command(): CommandConfig | undefined {
    if (!namesCommand(this.document.settings)) return undefined;
    const { command, problems } = this.document.check();
    if (!command) throw fileError(this.place(problems[0].offset), problems[0].message);
    return command;
  }

  /** Settings that stand at `within` in the file. */
  layer(settings = this.document.settings, ...within: string[]): Layer {
    return {
      settings: anchored(settings, dirname(resolve(this.path))),
      blame: (problem) => {
        const located = this.document.locate({
          ...problem,
          keys: problem.keys.map((key) => [...within, ...key]),
        });
        return located && this.place(located.offset);
      },
    };
  }

  private place(offset: number): string {
    return `${this.path}:${this.document.lineAt(offset)}`;
  }
}

/** The layer of a flag that sets one key, if it was given. Its paths start from the current folder. */
export function flagLayer(name: string, key: string, value: string | number | undefined): Layer[] {
  return value === undefined
    ? []
    : [namedLayer(`${name} ${value}`, anchored(singleSetting(key, value), process.cwd()))];
}

/** For `KEY=VALUE`. */
export function overrideLayer(flag: string, assignment: string): Layer {
  try {
    return namedLayer(`${flag} ${assignment}`, anchored(parseOverride(assignment), process.cwd()));
  } catch (error) {
    throw new InputError(`${flag} ${assignment}: ${describeError(error)}`);
  }
}

export function flagLayers({ preset, set = [], seed, steps, backend }: ConfigFlags): Layer[] {
  return [
    ...flagLayer('--preset', 'preset', preset),
    ...set.map((assignment) => overrideLayer('--set', assignment)),
    ...flagLayer('--seed', 'seed', seed),
    ...flagLayer('--steps', 'trainer.total_training_steps', steps),
    ...flagLayer('--backend', 'trainer.backend', backend),
  ];
}

/** Names the flag, or the file and line, behind the first problem. */
export function problemError(
  layers: readonly Layer[],
  problems: readonly SettingProblem[],
): InputError {
  const [problem] = problems;
  const place = layers.map((layer) => layer.blame(problem)).findLast(Boolean);
  const more = problems.length > 1 ? ` (${problems.length - 1} more after this)` : '';
  return new InputError(`${place ? `${place}: ` : ''}${problem.message}${more}`);
}

/** Later layers win. */
export function resolveLayers(layers: readonly Layer[]): RunConfig {
  const { config, problems } = resolveConfig(...layers.map((layer) => layer.settings));
  if (!config) throw problemError(layers, problems);
  const missing = missingInputs(config);
  if (missing.length > 0) throw problemError(layers, missing);
  return config;
}
