import type * as z from 'zod';
import { hideSecrets } from '../platform/secrets';
import { mergeSettings, settingAt, type Settings } from '../platform/settings';
import { commandSchema, type CommandConfig } from './command';
import { conflicts } from './conflicts';
import { unknownKeyMessage } from './keys';
import { presetNamed } from './presets';
import { runConfigSchema, type RunConfig } from './schema';
import { sweepSchema, type Sweep } from './sweep';

export interface SettingProblem {
  /** The keys concerned, each as its parts. The first that the user wrote takes the blame. */
  readonly keys: readonly (readonly string[])[];
  readonly message: string;
  /** Whether the editor's JSON Schema reports it too. */
  readonly inSchema: boolean;
}

export type Resolution =
  | { readonly config: RunConfig; readonly problems?: undefined }
  | { readonly config?: undefined; readonly problems: readonly SettingProblem[] };

const TYPE_NAMES: Readonly<Record<string, string>> = {
  int: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  string: 'text',
  object: 'an object of settings',
  record: 'an object',
  array: 'a list',
};

const UNITS = new Map([
  ['string', ' characters'],
  ['array', ' entries'],
]);

function expectation(issue: z.core.$ZodIssue): string {
  switch (issue.code) {
    case 'invalid_type':
      return TYPE_NAMES[issue.expected] ?? issue.expected;
    case 'invalid_value':
      return issue.values.map((value) => JSON.stringify(value)).join(' or ');
    case 'too_small':
      if (issue.origin === 'string') return 'some text';
      if (issue.origin === 'array') return 'a list that is not empty';
      return `${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}`;
    case 'too_big':
      return `${issue.inclusive ? 'at most' : 'below'} ${issue.maximum}${UNITS.get(issue.origin) ?? ''}`;
    case 'invalid_union':
      return 'a path, or a list of paths';
    case 'invalid_format':
      return issue.message;
    default:
      return `valid (${issue.message})`;
  }
}

function problemsOf(issue: z.core.$ZodIssue, settings: Settings): SettingProblem[] {
  const parts = issue.path.map(String);
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({
      keys: [[...parts, key]],
      message: unknownKeyMessage([...parts, key].join('.')),
      inSchema: false,
    }));
  }
  const path = parts.join('.');
  const value = settingAt(settings, path);
  if (value === undefined)
    return [{ keys: [parts.slice(0, -1)], message: `${path} is missing.`, inSchema: true }];
  const given =
    typeof value === 'number' ? String(value) : JSON.stringify(hideSecrets(value)).slice(0, 60);
  const message = `${path} must be ${expectation(issue)}, not ${given}.`;
  return [{ keys: [parts], message, inSchema: true }];
}

/** Lays the user's settings over the preset that they name, and checks the result. */
export function resolveConfig(...layers: readonly Settings[]): Resolution {
  const given = mergeSettings(...layers);
  const preset = presetNamed(given.preset)?.settings ?? {};
  const settings = mergeSettings(preset, given);
  const parsed = runConfigSchema.safeParse(settings);
  if (!parsed.success) {
    return { problems: parsed.error.issues.flatMap((issue) => problemsOf(issue, settings)) };
  }
  const untouched = runConfigSchema.parse({ ...preset, preset: parsed.data.preset });
  const problems = Array.from(conflicts(parsed.data, untouched), ([message, ...paths]) => ({
    keys: paths.map((path) => path.split('.')),
    message,
    inSchema: false,
  }));
  return problems.length > 0 ? { problems } : { config: parsed.data };
}

/** Checks a config that names a command. */
export function resolveCommand(settings: Settings): {
  command?: CommandConfig;
  problems: readonly SettingProblem[];
} {
  const parsed = commandSchema.safeParse(settings);
  if (parsed.success) return { command: parsed.data, problems: [] };
  const own = Object.keys(commandSchema.shape).join(', ');
  const problems = parsed.error.issues.flatMap((issue): SettingProblem[] => {
    if (issue.code === 'unrecognized_keys') {
      const message = `A config with a command has only these keys: ${own}. Its trainer's settings belong in the command or its script.`;
      return issue.keys.map((key) => ({
        keys: [[key]],
        message: `"${key}" has no effect here. ${message}`,
        inSchema: false,
      }));
    }
    return 'command' in settings
      ? problemsOf(issue, settings)
      : [
          {
            keys: [['stop_command']],
            message: 'stop_command needs a command to stop.',
            inSchema: false,
          },
        ];
  });
  return { problems };
}

/** Checks what a config says under `sweep`. Its variants' settings are for `resolveConfig`. */
export function resolveSweep(given: unknown): {
  sweep?: Sweep;
  problems: readonly SettingProblem[];
} {
  const parsed = sweepSchema.safeParse(given);
  if (!parsed.success) {
    const issues = parsed.error.issues.map((issue) => ({
      ...issue,
      path: ['sweep', ...issue.path],
    }));
    return { problems: issues.flatMap((issue) => problemsOf(issue, { sweep: given })) };
  }
  const { seeds, variants } = parsed.data;
  const problem = (message: string, ...key: (string | number)[]): SettingProblem => ({
    keys: [['sweep', ...key].map(String)],
    message,
    inSchema: false,
  });
  const problems = [
    ...seeds.flatMap((seed, i) =>
      seeds.indexOf(seed) < i ? problem(`Seed ${seed} is listed twice.`, 'seeds', i) : [],
    ),
    ...variants.flatMap(({ name }, i) =>
      variants.findIndex((other) => other.name === name) < i
        ? problem(`Two variants are named "${name}".`, 'variants', i, 'name')
        : [],
    ),
    ...variants.flatMap((variant, i) =>
      'seed' in variant
        ? problem("A variant's seeds come from sweep.seeds.", 'variants', i, 'seed')
        : [],
    ),
  ];
  return problems.length > 0 ? { problems } : { sweep: parsed.data, problems };
}
