// Other trainers' logs: the fixtures that their real writers made, and text in their formats.

import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ROOT } from './files';

export const FIXTURES = join(ROOT, 'test', 'fixtures', 'logs');

export const filesIn = (folder, pattern) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => pattern.test(name))
    .sort()
    .map((name) => join(folder, name));

export const fixture = (name, pattern) => filesIn(join(FIXTURES, name), pattern).at(-1);

export const range = (from, to) => Array.from({ length: to - from + 1 }, (_, i) => from + i);
export const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

export const RAY = '\x1b[36m(TaskRunner pid=41)\x1b[0m ';

const EXAMPLE = readFileSync(
  join(ROOT, 'media', 'example-run', 'attempts', '1', 'metrics.jsonl'),
  'utf8',
)
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line).data);
const NAMES = [
  'critic/score/mean',
  'actor/entropy',
  'actor/grad_norm',
  'actor/pg_clipfrac',
  'response_length/mean',
];

/** A step of the example run, up to 20. Each `variant` has other values, as another run or attempt would. */
export const verlValues = (step, variant = 0) =>
  Object.fromEntries(NAMES.map((name) => [name, EXAMPLE[step][name] * (1 + variant / 10)]));

export const verlLine = (step, values) =>
  `${RAY}step:${step} - ${Object.entries(values)
    .map((pair) => pair.join(':'))
    .join(' - ')}\n`;
export const verlLines = (from, to, variant) =>
  range(from, to)
    .map((step) => verlLine(step, verlValues(step, variant)))
    .join('');
export const verlFileLines = (from, to, variant) =>
  jsonLines(range(from, to).map((step) => ({ step, data: verlValues(step, variant) })));

export const verlConfig = (name, lr = '1e-06') =>
  [
    `{'actor_rollout_ref': {'actor': {'clip_ratio': 0.2, 'optim': {'lr': ${lr}}},`,
    "                       'rollout': {'n': 8}},",
    ` 'trainer': {'experiment_name': '${name}',`,
    "             'rollout_data_dir': '/data/saved', 'resume_from_path': None}}",
  ]
    .map((line) => `${RAY}${line}\n`)
    .join('');

/** Other people's logs, which are no part of the project. */
export const SAMPLES = resolve(
  process.env.ROLLSCOPE_SAMPLE_LOGS || join(ROOT, '..', 'shared', 'logs'),
);

/** A log in which most responses reach the length limit. */
export const truncatingVerlLog = () =>
  range(1, 30)
    .map((step) =>
      verlLine(step, {
        'critic/score/mean': 0.1,
        'actor/pg_loss': 0.01,
        'response_length/clip_ratio': 0.6 + step / 100,
      }),
    )
    .join('');
