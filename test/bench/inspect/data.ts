// Runs at the scale of the DAPO paper. Their numbers are random, and serve only to be read.
import { appendFileSync, existsSync, linkSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { randomStream } from '../../../src/rl/random';
import { stepFileName } from '../../../src/store/layout';
import { AttemptWriter } from '../../../src/store/writer';
import { scalarEvent } from '../../support/events';
import { jsonLines, range } from '../../support/logs';
import { MICRO_BATCH, startAttempt } from '../../support/runs';

export const DATA = process.env.ROLLSCOPE_BENCH_DATA ?? join(tmpdir(), 'rollscope-bench-inspect');
export const PHRASE = 'let me reconsider';
export const CAP = 20_480;
export const SPIKE_STEP = 61_803;
const GROUP = 16;
const WRITERS = 8;
const VOCABULARY = 150_000;

const random = randomStream('inspect');
const below = (count) => Math.floor(random() * count);

const NAMES = [
  ...[
    'critic/score/mean',
    'actor/entropy',
    'actor/grad_norm',
    'actor/pg_clipfrac',
    'actor/pg_loss',
  ],
  ...['actor/ppo_kl', 'response_length/mean', 'actor/lr', 'timing_s/step', 'critic/advantages/max'],
];
const LETTERS =
  'eeeeeeeeeeeettttttttttaaaaaaaaoooooooiiiiiiinnnnnnnssssssrrrrrrhhhhhllllddddcccuuummffppggwwybvkxq0123456789';
const MARKS = [',', '.', '.\n\n', ' \\frac{', '}', ' =', ' +', ' $', ' (', ')', ' ≤', ' x'];
const WORDS = [
  ...MARKS,
  ...range(1, VOCABULARY - MARKS.length).map(
    () =>
      ` ${range(0, 1 + below(4))
        .map(() => LETTERS[below(LETTERS.length)])
        .join('')}`,
  ),
];
/** Common tokens are very common, as in any text. */
const drawToken = () => Math.floor(VOCABULARY ** random()) - 1;

/** Made once, and kept until the benchmark ends. */
function made(name, make) {
  const folder = join(DATA, name);
  if (!existsSync(`${folder}.made`)) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    make(folder);
    writeFileSync(`${folder}.made`, '');
  }
  return folder;
}

/** A million scalars: 50 tags of 20,000 steps. */
export const eventFolder = () =>
  made('events', (folder) => {
    const tags = range(0, 49).map((i) => (i < NAMES.length ? NAMES[i] : `timing_s/part_${i}`));
    for (let step = 1; step <= 20_000; step++) {
      const events = tags.map((tag) => scalarEvent(step, tag, random()));
      appendFileSync(join(folder, 'events.out.tfevents.1700000000.bench'), Buffer.concat(events));
    }
  });

function writeCurves(writer, steps, spikeAt) {
  const level = random();
  const records = range(1, steps).map((step) => {
    const values = NAMES.map((name, i) => [
      name,
      level + (i === 0 ? step / steps : 1) + random() / 5,
    ]);
    const data = { ...Object.fromEntries(values), ...(step === spikeAt && { [NAMES[0]]: 6 }) };
    return { step, time: 1.7e9 + step, data };
  });
  writeFileSync(join(writer.folder, 'metrics.jsonl'), jsonLines(records));
}

function rolloutOf(length, group) {
  const ids = new Int32Array(length).map(drawToken);
  const overlong_reward = Math.min((CAP - 4096 - length) / 4096, 0);
  const score = random() < 0.5 ? 1 : -1;
  const old_log_prob = new Float32Array(length).map(() => -3 * random() ** 4);
  const signals = {
    reward: new Float32Array(length).fill(score + overlong_reward, -1),
    old_log_prob,
    entropy: old_log_prob.map((value) => -value * random()),
  };
  return {
    group: String(group),
    prompt: `Problem ${group}. Find the answer.`,
    ground_truth: '42',
    response: Array.from(ids, (id) => WORDS[id]).join(''),
    score,
    overlong_reward,
    reward: score + overlong_reward,
    correct: score > 0,
    overlong: overlong_reward < 0,
    truncated: false,
    unused: null,
    tokens: { ids, mask: new Uint8Array(length).fill(1), signals },
  };
}

function groupOf(group, meanLength) {
  const lengthOf = (i) =>
    group === 0 && i === 0
      ? 5 * meanLength
      : Math.min(Math.ceil(-1.015 * meanLength * Math.log(1 - random())), CAP);
  const rollouts = range(0, GROUP - 1).map((i) => rolloutOf(lengthOf(i), group));
  const mean = rollouts.reduce((total, { reward }) => total + reward, 0) / GROUP;
  for (const rollout of rollouts) {
    rollout.advantage = rollout.reward - mean;
    rollout.tokens.signals.advantage = new Float32Array(rollout.tokens.ids.length).fill(
      rollout.advantage,
    );
  }
  return rollouts;
}

/** One step of 8,192 responses from 8 writers, linked in as every step. Its first response is five times the mean. */
export const recordedRun = (steps, meanLength) =>
  made(`recorded-${steps}-${meanLength}`, (folder) => {
    const vocabulary = { bytes: WORDS.map((word) => Buffer.from(word)), specialIds: [] };
    const writer = new AttemptWriter({
      folder,
      name: `tokens-${meanLength}`,
      vocabulary,
      number: 1,
      attempt: { first_step: 0 },
    });
    for (let index = 0; index < WRITERS; index++) {
      const rollouts = range(64 * index, 64 * index + 63).flatMap((group) =>
        groupOf(group, meanLength),
      );
      const uses = rollouts.map(({ tokens }, rollout) => ({
        rollout,
        micro_batch: rollout >> 6,
        weight: 1,
        log_prob: tokens.signals.old_log_prob.map((value) => value * (1 + (random() - 0.5) * 0.25)),
      }));
      const microBatches = range(0, 15).map((update) => ({
        ...MICRO_BATCH,
        update,
        denominator: 512 * meanLength,
      }));
      const limits = { cap: CAP, penaltyAfter: CAP - 4096 };
      writer.writeStep({
        step: 1,
        split: 'train',
        writer: { index, count: WRITERS },
        limits,
        rollouts,
        uses,
        microBatches,
      });
      const file = (step) => join(writer.folder, 'steps', stepFileName(step, 'train', index));
      for (const step of range(2, steps)) linkSync(file(1), file(step));
    }
    writeCurves(writer, steps);
    writer.end('finished');
  });

/** Twenty runs of 100,000 steps and ten series. One has a spike. */
export const longRuns = () =>
  made('long', (folder) => {
    for (const run of range(1, 20)) {
      const writer = startAttempt(join(folder, '.rollscope', 'runs', `long-${run}`), {
        name: `long-${run}`,
      });
      writeCurves(writer, 100_000, run === 7 ? SPIKE_STEP : undefined);
      writer.end('finished');
    }
  });

/** As Python's json.dumps writes them. One response in a hundred has the phrase. */
function dumpLines(step, rows) {
  const stock = range(1, 500_000)
    .map(() => WORDS[drawToken()])
    .join('');
  return range(0, rows - 1).map((row) => {
    const start = below(stock.length - 100_000);
    const text = stock.slice(start, start + Math.min(-15_500 * Math.log(1 - random()), 80_000));
    const fields = {
      input: `user\nProblem ${row >> 4}. ${stock.slice(row >> 4, 400 + (row >> 4))}\nassistant\n`,
      output: random() < 0.01 ? `${text} ${PHRASE}.` : text,
      gts: '42',
      score: below(2),
      step,
      acc: below(2),
    };
    return `{${Object.entries(fields)
      .map((pair) => pair.map((part) => JSON.stringify(part)).join(': '))
      .join(', ')}}\n`;
  });
}

/** Forty steps of verl's dumps. The last has 8,192 responses, and each of the others `rows`. */
export const dumps = (rows) =>
  made(`dumps-${rows}`, (folder) => {
    for (const step of range(1, 40))
      writeFileSync(
        join(folder, `${step}.jsonl`),
        dumpLines(step, step === 40 ? 8192 : rows).join(''),
      );
  });
