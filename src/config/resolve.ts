import type * as z from 'zod';
import { unknownKeyMessage } from './keys';
import { presetNamed } from './presets';
import { runConfigSchema, type RunConfig } from './schema';
import { mergeSettings, settingAt, type Settings } from './settings';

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
};

function expectation(issue: z.core.$ZodIssue): string {
  switch (issue.code) {
    case 'invalid_type':
      return TYPE_NAMES[issue.expected] ?? issue.expected;
    case 'invalid_value':
      return issue.values.map((value) => JSON.stringify(value)).join(' or ');
    case 'too_small':
      if (issue.origin === 'string') return 'some text';
      return `${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}`;
    case 'too_big':
      return `at most ${issue.maximum}${issue.origin === 'string' ? ' characters' : ''}`;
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
  const given = typeof value === 'number' ? String(value) : JSON.stringify(value).slice(0, 60);
  const message = `${path} must be ${expectation(issue)}, not ${given}.`;
  return [{ keys: [parts], message, inSchema: true }];
}

/** Settings that are each valid, and cannot hold together. */
function conflicts({ data, rollout, actor, algorithm, reward_model }: RunConfig): SettingProblem[] {
  const found: SettingProblem[] = [];
  const conflict = (message: string, ...paths: string[]): void => {
    found.push({ keys: paths.map((path) => path.split('.')), message, inSchema: false });
  };
  const buffer = reward_model.overlong_buffer;
  if (buffer.enable && buffer.len > data.max_response_length) {
    conflict(
      `The penalty zone (reward_model.overlong_buffer.len, ${buffer.len}) is longer than the length cap (data.max_response_length, ${data.max_response_length}).`,
      'reward_model.overlong_buffer.len',
      'data.max_response_length',
    );
  }
  if (actor.ppo_mini_batch_size > data.train_batch_size) {
    conflict(
      `An update (actor.ppo_mini_batch_size, ${actor.ppo_mini_batch_size}) has more groups than a step (data.train_batch_size, ${data.train_batch_size}).`,
      'actor.ppo_mini_batch_size',
      'data.train_batch_size',
    );
  }
  const { enable: dynamic, max_num_gen_batches: rounds } = algorithm.filter_groups;
  if (dynamic && rollout.n === 1) {
    conflict(
      'Dynamic sampling would drop every group of one. Raise rollout.n, or set algorithm.filter_groups.enable to false.',
      'rollout.n',
    );
  }
  if (dynamic && data.gen_batch_size * rounds < data.train_batch_size) {
    conflict(
      `Dynamic sampling could never fill a step: ${rounds} rounds (algorithm.filter_groups.max_num_gen_batches) of ${data.gen_batch_size} prompts (data.gen_batch_size) are fewer than ${data.train_batch_size} (data.train_batch_size).`,
      'data.train_batch_size',
      'data.gen_batch_size',
      'algorithm.filter_groups.max_num_gen_batches',
    );
  }
  return found;
}

/** Lays the user's settings over the preset that they name, and checks the result. */
export function resolveConfig(...layers: readonly Settings[]): Resolution {
  const given = mergeSettings(...layers);
  const settings = mergeSettings(presetNamed(given.preset)?.settings ?? {}, given);
  const parsed = runConfigSchema.safeParse(settings);
  if (!parsed.success) {
    return { problems: parsed.error.issues.flatMap((issue) => problemsOf(issue, settings)) };
  }
  const problems = conflicts(parsed.data);
  return problems.length > 0 ? { problems } : { config: parsed.data };
}
