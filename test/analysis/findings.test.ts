import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findingsOf } from '../../src/analysis/findings';
import { RULES } from '../../src/analysis/findings/rules';
import { locateKey } from '../../src/config/locate';
import { openRun } from '../../src/logs/open';
import { randomNormal, randomStream } from '../../src/rl/random';
import { Metrics, valueAt } from '../../src/run/metrics';
import { cli, cliJson, refusal, scratch } from '../support/cli';
import { put, readJson, ROOT } from '../support/files';
import { SAMPLES } from '../support/logs';
import { sharedRun } from '../support/shared-runs';

const faults = (findings) =>
  findings.filter(({ severity }) => severity !== 'note').map(({ id }) => id);

/** Each series is a function of progress from 0 to 1, and of a standard normal draw. */
function runOf(series, { framework = 'verl', steps = 100, seed = 1, ...info } = {}) {
  const metrics = new Metrics();
  const random = randomStream(seed);
  for (let step = 1; step <= steps; step++) {
    const values = Object.entries(series).map(([name, at]) => [
      name,
      at(step / steps, randomNormal(random), step),
    ]);
    metrics.add(
      step,
      0,
      values.filter(([, value]) => value !== undefined),
    );
  }
  return {
    info: {
      origin: framework === 'rollscope' ? 'own' : 'recorded',
      recordedAs: framework,
      status: 'running',
      ...info,
    },
    metrics,
    revision: 0,
  };
}

const REWARD = 'critic/score/mean';
const ACCURACY = 'val-core/data/acc/mean@1';
const everyFifth = (at) => (x, z, step) => (step % 5 === 0 ? at(x, z) : undefined);
const rising = (x, z) => 0.2 + 0.4 * x + 0.03 * z;
const flat = (_, z) => 0.3 + 0.03 * z;
const falling = (x, z) => 0.6 - 0.4 * x + 0.03 * z;
const DPO = { framework: 'trl-dpo' };
const OURS = { framework: 'rollscope' };

/** For each rule: a fault, and its look-alike that is none. */
const CASES = {
  crashed: [
    [{}, { status: 'failed', error: 'CUDA out of memory' }],
    [{}, { status: 'finished' }],
  ],
  'non-finite': [
    [{ 'actor/grad_norm': (x) => (x > 0.9 ? NaN : 1) }],
    [{ 'critic/score/std': () => NaN }],
  ],
  'no-gradient': [
    [{ [REWARD]: flat, 'actor/grad_norm': (_, z) => (z < 1 ? 0 : 1) }],
    [{ [REWARD]: flat, 'actor/grad_norm': () => 1, 'actor/pg_loss': () => 0 }],
  ],
  'equal-rewards': [
    [{ reward: flat, frac_reward_zero_std: () => 0.8 }, { framework: 'trl' }],
    [
      { reward: (x, z) => Math.min(0.3 + 2 * x + 0.02 * z, 1), frac_reward_zero_std: (x) => x },
      { framework: 'trl' },
    ],
  ],
  truncation: [
    [{ 'response_length/clip_ratio': (_, z) => 0.4 + 0.02 * z }],
    [{ 'response_length/clip_ratio': (x) => 0.6 * (1 - x) }],
  ],
  'reward-stuck': [
    [{ [REWARD]: () => 0.1 }],
    [
      { reward: rising, 'rewards/format/mean': () => 1, 'rewards/strict/mean': () => 0 },
      { framework: 'trl' },
    ],
  ],
  'sampling-starved': [
    [{ [REWARD]: flat, 'train/num_gen_batches': (x) => Math.ceil(9 * x) }],
    [
      {
        [REWARD]: flat,
        [ACCURACY]: everyFifth(rising),
        'train/num_gen_batches': (x) => Math.ceil(9 * x),
      },
    ],
  ],
  'reward-hacking': [
    [{ [REWARD]: rising, [ACCURACY]: everyFifth(falling) }],
    [{ [REWARD]: rising, [ACCURACY]: everyFifth((_, z) => 0.3 + 0.08 * z) }],
  ],
  'reward-collapse': [
    [{ [REWARD]: (x, z) => rising(x > 0.7 ? 0 : x, z) }],
    [{ [REWARD]: (x, z, step) => (step === 80 ? -0.5 : rising(x, z)) }],
  ],
  'entropy-collapse': [
    [{ [REWARD]: flat, 'actor/entropy': (x) => Math.exp(-8 * x) }],
    [{ [REWARD]: rising, 'actor/entropy': (x) => Math.exp(-8 * x) }],
  ],
  'entropy-explosion': [
    [{ [REWARD]: falling, 'actor/entropy': (x) => 0.5 + 5 * x }],
    [{ [REWARD]: rising, 'actor/entropy': (x) => 0.5 + 5 * x }],
  ],
  'length-explosion': [
    [{ [REWARD]: (x, z) => flat(x, z) - 0.03 * x, 'response_length/mean': (x) => 1000 + 5000 * x }],
    [{ [REWARD]: rising, 'response_length/mean': (x) => 1000 + 5000 * x }],
  ],
  'length-collapse': [
    [{ [ACCURACY]: everyFifth(falling), 'response_length/mean': (x) => 900 * Math.exp(-5 * x) }],
    [{ [REWARD]: rising, 'response_length/mean': (x) => 900 * Math.exp(-5 * x) }],
  ],
  'kl-spike': [
    [{ 'actor/kl_loss': (x, z) => (x > 0.8 ? 5 : 0.02 + 0.002 * z) }],
    [{ 'actor/kl_loss': (x, z, step) => (step === 50 ? 50 : x + 0.002 * z) }],
  ],
  'excess-clipping': [
    [{ 'actor/pg_clipfrac': (x) => (x > 0.5 ? 0.3 : 0.01) }],
    [{ 'actor/pg_clipfrac': (_, z, step) => (step === 9 ? 0.5 : 0.07) }],
  ],
  'rollout-mismatch': [
    [{ 'training/rollout_probs_diff_mean': () => 0.02 }],
    [{ 'sampling/sampling_logp_difference/mean': () => 0.02 }, { framework: 'trl' }],
  ],
  'weight-variance': [
    [{ 'sampler/weight_variance': () => 30 }, OURS],
    [{ 'sampler/weight_variance': (_, z) => (z > 1 ? 500 : 1) }, OURS],
  ],
  'distribution-shift': [
    [
      {
        [REWARD]: (x, z) => (x > 0.5 ? -1 : 0) + 0.03 * z,
        'shift/detected': (x) => +(x > 0.5 && x < 0.54),
      },
      OURS,
    ],
    [
      {
        [REWARD]: (x, z) => (x > 0.5 ? 1 : 0) + 0.03 * z,
        'shift/detected': (x) => +(x > 0.5 && x < 0.54),
      },
      OURS,
    ],
  ],
  'dpo-chosen-falls': [
    [{ 'logps/chosen': (x, z) => z - 50 * x, eval_loss: everyFifth(rising) }, DPO],
    [{ 'logps/chosen': (x, z) => z - 50 * x, eval_loss: everyFifth(falling) }, DPO],
  ],
  'dpo-stalled': [
    [{ 'rewards/accuracies': (_, z) => 0.5 + 0.05 * z, loss: flat }, DPO],
    [
      { 'rewards/accuracies': (_, z) => 0.5 + 0.05 * z, loss: flat },
      { ...DPO, totalSteps: 1000 },
    ],
  ],
};

test.each(Object.entries(CASES))(
  '%s is found, can be switched off, and is not taken for its look-alike',
  (id, [fault, lookAlike]) => {
    expect(faults(findingsOf(runOf(...fault)))).toContain(id);
    expect(faults(findingsOf(runOf(...fault), { [id]: false }))).not.toContain(id);
    expect(faults(findingsOf(runOf(...lookAlike)))).toEqual([]);
  },
);

test('a few evaluations show a hack, but not a wobble of two problems in 30', () => {
  const withScores = (scores) =>
    faults(
      findingsOf(
        runOf({
          [REWARD]: rising,
          [ACCURACY]: (x, z, step) => scores[(step * scores.length) / 100 - 1],
        }),
      ),
    );
  expect(withScores([0.5, 0.6, 0.7, 0.2, 0.1])).toEqual(['reward-hacking']);
  expect(withScores([4, 5, 6, 7, 8, 9, 8, 7, 6, 6].map((right) => right / 30))).toEqual([]);
});

test('a collapse in the last steps of a long run is found, and dated', () => {
  const run = runOf({ [REWARD]: (x, z, step) => (step > 985 ? 0 : rising(x, z)) }, { steps: 1000 });
  expect(findingsOf(run)).toMatchObject([
    {
      id: 'reward-collapse',
      severity: 'critical',
      first_step: 986,
      message: expect.stringContaining('to 0.00'),
    },
  ]);
});

test('a reward that wanders, or drifts a little around 0, has not collapsed', () => {
  for (let seed = 1; seed <= 12; seed++) {
    let error = 0;
    const wandering = (x, z) => 0.5 + 0.1 * x + (error = 0.8 * error + 0.03 * z);
    expect(faults(findingsOf(runOf({ [REWARD]: wandering }, { steps: 300, seed })))).toEqual([]);
  }
  const range = { 'critic/score/max': () => 1, 'critic/score/min': () => -1 };
  expect(faults(findingsOf(runOf({ [REWARD]: (x, z) => 0.01 * z - 0.03 * x, ...range })))).toEqual(
    [],
  );
});

test('a learned format does not solve the task, and "incorrect" is not correctness', () => {
  const found = (series) => faults(findingsOf(runOf(series, { framework: 'trl' })));
  const learned = { reward: (x) => Math.min(0.2 + 3 * x, 1), grad_norm: (x) => +(x < 0.3) };
  expect(found(learned)).toEqual([]);
  expect(found({ ...learned, 'rewards/accuracy/mean': () => 0 })).toContain('no-gradient');
  expect(found({ reward: rising, 'rewards/incorrect_format/mean': falling })).toEqual([]);
  expect(found({ reward: (x, z) => (x > 0.5 ? NaN : rising(x, z)) })).toEqual(['non-finite']);
});

test('every rule has a case, and a line in the docs', () => {
  expect(RULES.map(({ id }) => id).sort()).toEqual(
    [...Object.keys(CASES), 'clipping-inactive'].sort(),
  );
  expect(findingsOf(runOf({ 'actor/pg_clipfrac': () => 0 }))).toMatchObject([
    { id: 'clipping-inactive', severity: 'note' },
  ]);
  const docs = readFileSync(join(ROOT, 'docs', 'diagnosing.md'), 'utf8').replace(/ +/g, ' ');
  for (const { id, threshold = '' } of RULES) expect(docs).toContain(`| \`${id}\` | ${threshold}`);
});

test.each([
  ['flat', flat],
  ['rising', rising],
  ['noisy', (x, z) => 0.3 + 0.1 * x + 0.2 * z],
])('noise on a %s reward raises an alarm in under one run of a hundred', (_, reward) => {
  const healthy = {
    [REWARD]: reward,
    [ACCURACY]: everyFifth(reward),
    'response_length/mean': (x, z) => 500 + 60 * z,
    'actor/entropy': (x, z) => 0.5 + 0.05 * z,
  };
  const runs = Array.from({ length: 900 }, (_, seed) =>
    runOf(healthy, { seed, steps: [12, 40, 300][seed % 3] }),
  );
  expect(runs.flatMap((run) => faults(findingsOf(run))).length).toBeLessThan(9);
});

/** The first step at which someone who watched the run would have been warned. */
function firstAlarm(seriesOf, seed, steps) {
  const { info, metrics } = runOf(seriesOf(randomStream('draws', seed)), { seed, steps });
  const sofar = new Metrics();
  return metrics.times.step.find((step) => {
    const values = [...metrics.series].map(([name, series]) => [name, valueAt(series, step)]);
    sofar.add(
      step,
      0,
      values.filter(([, value]) => value !== undefined),
    );
    return faults(findingsOf({ info, metrics: sofar, revision: step })).length > 0;
  });
}

const SEEDS = [...Array(100).keys()];
const shareRight = (random, count, chance) =>
  Array.from({ length: count }, random).filter((draw) => draw < chance).length / count;

test.each([
  ['a very noisy reward', 1, () => ({ [REWARD]: (_, z) => 0.3 + 0.15 * z })],
  ['eight responses a step', 5, (random) => ({ [REWARD]: () => shareRight(random, 8, 0.3) })],
  [
    'noise that lingers',
    10,
    () => {
      let error = 0;
      return { [REWARD]: (x, z) => 0.4 + 0.05 * x + (error = 0.5 * error + 0.05 * z) };
    },
  ],
  [
    '30 held-out problems',
    4,
    (random) => ({
      [REWARD]: (x, z) => 0.6 - 0.4 * Math.exp(-5 * x) + 0.05 * z,
      [ACCURACY]: everyFifth((x) => shareRight(random, 30, 0.3 + 0.1 * x)),
    }),
  ],
])('watched at every step, %s raises an alarm in at most %i runs of 100', (_, most, seriesOf) => {
  expect(SEEDS.filter((seed) => firstAlarm(seriesOf, seed, 100)).length).toBeLessThanOrEqual(most);
});

test.each([15, 80])('a collapse after step %i is still told within ten steps', (last) => {
  const seriesOf = () => ({ [REWARD]: (_, z, step) => (step > last ? 0.05 : 0.5) + 0.06 * z });
  for (const seed of SEEDS.slice(0, 20))
    expect(firstAlarm(seriesOf, seed, last + 10)).toBeGreaterThan(last);
});

test("a cause leads its effects, and names the setting in the run's own trainer", () => {
  const cut = { 'completions/clipped_ratio': () => 0.6, grad_norm: () => 0, reward: () => 0 };
  const [first, ...rest] = findingsOf(
    runOf(cut, { framework: 'trl', config: { max_completion_length: 128 } }),
  );
  expect(first).toMatchObject({
    id: 'truncation',
    severity: 'warning',
    remedy: { override: '--max_completion_length 256' },
  });
  expect(rest).toContainEqual(
    expect.objectContaining({ id: 'no-gradient', severity: 'critical', follows: first.title }),
  );
  expect(findingsOf(runOf(cut, { framework: 'trl', steps: 9 }))).toEqual([]);
});

test('check exits with 1 only under --fail-on, and takes thresholds', async () => {
  const rows = Array.from({ length: 20 }, (_, step) =>
    JSON.stringify({ step, data: { 'response_length/clip_ratio': 0.4, 'actor/lr': 1 } }),
  );
  const log = put(join(scratch(), 'metrics.jsonl'), `${rows.join('\n')}\n`);
  const codes = await Promise.all(
    [
      [],
      ['--fail-on', 'critical'],
      ['--fail-on', 'warning'],
      ['--fail-on', 'warning', '--rule', 'truncation=0.5'],
    ].map(async (flags) => (await cli(['check', log, ...flags])).code),
  );
  expect(codes).toEqual([0, 0, 1, 0]);
  expect((await cliJson(['check', log])).findings).toMatchObject([
    {
      id: 'truncation',
      severity: 'warning',
      first_step: 0,
      last_step: 19,
      message: expect.stringContaining('40%'),
      setting: 'data.max_response_length',
    },
  ]);
  expect(await refusal(['check', log, '--rule', 'truncated=off'])).toContain('the rules are');
});

const COLLAPSING = { [REWARD]: () => 0.3, 'actor/entropy': (x) => Math.exp(-6 * x) };

test.each([
  ['vanilla', 0.01, 'clip_ratio_high'],
  ['vanilla', 0, 'entropy_coeff'],
  ['cispo', 0.01, 'entropy_coeff'],
  ['gpg', undefined, 'entropy_coeff'],
])(
  'entropy collapse under %s, with a clip fraction of %s, leads to %s',
  (loss_mode, share, key) => {
    const config = { actor_rollout_ref: { actor: { policy_loss: { loss_mode } } } };
    const run = runOf({ ...COLLAPSING, 'actor/pg_clipfrac': () => share }, { config });
    const { remedy } = findingsOf(run).find(({ id }) => id === 'entropy-collapse');
    expect(remedy.key).toBe(`actor_rollout_ref.actor.${key}`);
  },
);

test.each([
  [1, true],
  [2, false],
])('with %d epochs on a batch, no clipping is put down to one update: %s', (ppo_epochs, isSaid) => {
  const config = { actor_rollout_ref: { actor: { ppo_epochs } } };
  const run = runOf({ [REWARD]: (x) => x, 'actor/pg_clipfrac': () => 0 }, { config });
  expect(findingsOf(run).some(({ id }) => id === 'clipping-inactive')).toBe(isSaid);
});

test.each([
  [
    'run.sh',
    '# data.max_response_length=1\npython -m verl \\\n  data.max_response_length=512 \\\n  x.data.max_response_length=3',
    'data.max_response_length',
    3,
  ],
  ['run.sh', 'trl grpo \\\n  --max-completion-length 64', 'max_completion_length', 2],
  ['train.py', 'adam_beta=1\nGRPOConfig(\n    beta = 0.04,\n)', 'beta', 3],
  ['ppo.yaml', 'data:\n  max_response_length: 512', 'data.max_response_length', 2],
  ['ppo.yaml', 'actor:\n  lr: 1\ncritic:\n  lr: 2', 'actor.optim.lr', undefined],
  [
    'ppo.yaml',
    'actor_rollout_ref:\n  actor:\n    optim:\n      lr: 1\ncritic:\n  optim:\n    lr: 2',
    'actor_rollout_ref.actor.optim.lr',
    4,
  ],
])('a key is found in %s (%#)', (name, text, key, line) => {
  const { span } = locateKey(name, text, key);
  expect(span && text.slice(0, span.offset).split('\n').length).toBe(line);
});

test.each([
  [
    'hackable-reward',
    20,
    'reward-hacking',
    /grew most in frequency: "(wait ){2,}wait"/,
    'custom_reward_function.path',
  ],
  ['tight-cap', 12, 'truncation', /reach the max response length/, 'data.max_response_length'],
  ['high-rate', 12, 'reward-collapse', /fell from \+0\.\d+ around step 0/, 'actor.optim.lr'],
])(
  'the example %s goes wrong, and gets its finding first',
  async (name, steps, id, message, setting) => {
    const config = join(ROOT, 'examples', 'faults', `${name}.rollscope.jsonc`);
    const run = await sharedRun(['train', config, '--steps', String(steps)], cliJson);
    const [first] = (await cliJson(['check', run])).findings;
    expect(first).toMatchObject({
      id,
      setting,
      message: expect.stringMatching(message),
      severity: expect.stringMatching(/warning|critical/),
    });
  },
);

const LABELS = join(SAMPLES, 'findings.json');

describe.runIf(existsSync(LABELS))('the sample logs', () => {
  test.each(existsSync(LABELS) ? Object.entries(readJson(LABELS).runs) : [])(
    '%s',
    async (name, { quiet, expect: wanted = [] }) => {
      const found = faults((await cliJson(['check', join(SAMPLES, name)])).findings);
      for (const ids of wanted)
        expect(
          found.filter((id) => ids.includes(id)),
          ids.join(),
        ).not.toEqual([]);
      if (!quiet) return;
      // Someone watching it live would have seen every start of it.
      const { info, metrics } = await openRun(join(SAMPLES, name));
      const sofar = new Metrics();
      for (const [revision, step] of metrics.times.step.entries()) {
        sofar.add(
          step,
          0,
          [...metrics.series].flatMap(([key, series]) =>
            series.step.includes(step) ? [[key, series.value[series.step.indexOf(step)]]] : [],
          ),
        );
        found.push(...faults(findingsOf({ info, metrics: sofar, revision })));
      }
      expect(found).toEqual([]);
    },
  );
});
