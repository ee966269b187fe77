// No secret is stored, printed or shown. python/tests/test_secrets.py takes the same cases.
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hideSecrets } from '../../src/platform/secrets';
import { RunService } from '../../src/service/service';
import { sweepRuns } from '../../src/store/sweep';
import { cli, cliJson, refusal, scratch } from '../support/cli';
import { loggedRecords, put, readJson, ROOT } from '../support/files';
import { verlLines } from '../support/logs';
import { project, TINY } from '../support/projects';

const CASES = readJson(join(ROOT, 'test', 'fixtures', 'secrets.json'));
const SECRET = 'hunter2hunter2';

describe('the rule', () => {
  test('hides the names that are secret, and spares the others', () => {
    expect(new Set(Object.values(hideSecrets(CASES.hidden)))).toEqual(new Set(['<hidden>']));
    expect(hideSecrets(CASES.spared)).toEqual(CASES.spared);
  });

  test.each(CASES.changed)('hides the secrets within %j', (given, shown) => {
    expect([hideSecrets(given), hideSecrets(shown)]).toEqual([shown, shown]);
  });
});

const filesHolding = (folder) =>
  readdirSync(folder, { recursive: true }).filter((name) => {
    const path = join(folder, name);
    return (
      name.includes(SECRET) || (statSync(path).isFile() && readFileSync(path).includes(SECRET))
    );
  });

/** It scores 1 only with the real key, and is as careless with it as it can be. */
const CARELESS = `export function compute_score({ api_key }) {
  console.log('calling with', api_key);
  return { score: Number(api_key === ${JSON.stringify([...SECRET])}.join('')), sent: api_key };
}`;
const withKey = {
  custom_reward_function: { path: 'reward.js', reward_kwargs: { api_key: SECRET } },
};
const lastScore = (run, attempt) => loggedRecords(run, attempt).at(-1).data['critic/score/mean'];

async function shownOf(run) {
  const service = new RunService();
  return JSON.stringify([
    await service.poll({ folders: [], paths: [run], roots: [] }),
    await service.query([run], 'settings', {}),
  ]);
}

test("a reward function's key is in no file and no output, and resuming and re-scoring take it from the config", async () => {
  const { config, run, reward, folder: cwd } = project(CARELESS, withKey);
  const outputs = [
    await cli(['train', config, '--out', run]),
    await cli(['train', '--resume', '--out', run, '--steps', '2'], { cwd }),
    await cli(['rescore', run, '--reward', reward, '--json']),
  ];
  expect([lastScore(run, 1), lastScore(run, 2)]).toEqual([1, 1]);
  expect(JSON.parse(outputs[2].stdout)).toMatchObject({
    reproduced: true,
    reward_kwargs: { api_key: '<hidden>' },
  });
  expect(JSON.stringify(outputs)).not.toContain(SECRET);
  expect(filesHolding(run)).toEqual([]);

  rmSync(config);
  expect(await refusal(['train', '--resume', '--out', run, '--steps', '3'], { cwd })).toContain(
    'add --set custom_reward_function.reward_kwargs.api_key=',
  );
  await cliJson(
    [
      'train',
      '--resume',
      '--out',
      run,
      '--steps',
      '3',
      '--set',
      `custom_reward_function.reward_kwargs.api_key=${SECRET}`,
    ],
    { cwd },
  );
  expect(lastScore(run, 3)).toBe(1);
});

test('a new key does not go to the old address, and a tag that reads <hidden> is no secret', async () => {
  const calling = (base_url, api_key) => ({
    custom_reward_function: {
      path: 'reward.js',
      reward_kwargs: { base_url, api_key, tag: '<hidden>' },
    },
  });
  const { config, run, write, folder: cwd } = project(CARELESS, calling('http://old', 'old-key'));
  await cliJson(['train', config, '--out', run]);
  write(calling('http://new', SECRET));
  const resuming = ['train', '--resume', '--out', run, '--steps', '2'];
  expect(await refusal(resuming, { cwd })).toContain('now has this secret for another address');
  await cliJson([...resuming, '--with-changes'], { cwd });
  expect(lastScore(run, 2)).toBe(1);
});

test('a key that an earlier release stored is not shown, and still serves a resume', async () => {
  const { config, run, folder: cwd } = project(CARELESS, withKey);
  await cliJson(['train', config, '--out', run]);
  const attempt = join(run, 'attempts', '1', 'attempt.json');
  put(attempt, readFileSync(attempt, 'utf8').replaceAll('<hidden>', SECRET));
  rmSync(config);
  expect(await shownOf(run)).not.toContain(SECRET);
  await cliJson(['train', '--resume', '--out', run, '--steps', '2'], { cwd });
  expect([lastScore(run, 2), filesHolding(run)]).toEqual([
    1,
    [join('attempts', '1', 'attempt.json')],
  ]);
});

test("a sweep's trainers get a key from a flag, and no file does", async () => {
  const { config, run } = project(CARELESS);
  const vary = `reward_kwargs.api_key=${SECRET},another-key`;
  const output = await cli(['sweep', config, '--vary', vary, '--seeds', '1', '--out', run]);
  expect([sweepRuns(run).map((each) => lastScore(each)), filesHolding(run)]).toEqual([[1, 0], []]);
  expect(output.stdout.match(/1 of 1/g)).toHaveLength(2);
  expect(JSON.stringify(output)).not.toContain(SECRET);
});

test('a command gets its key, and its run does not', async () => {
  const folder = scratch();
  const command = `WANDB_API_KEY=${SECRET} sh -c 'echo $WANDB_API_KEY > seen'`;
  const config = put(join(folder, 'job.rollscope.jsonc'), { command, stop_command: command });
  const run = join(folder, 'run');
  // The editor sends the command's output there.
  put(join(run, 'console.txt'), `+ echo ${SECRET}\n`);
  await cliJson(['train', config, '--out', run]);
  expect([readFileSync(join(folder, 'seen'), 'utf8'), filesHolding(run)]).toEqual([
    `${SECRET}\n`,
    [],
  ]);

  const launch = join(run, 'launch', 'launch.json');
  put(launch, { ...readJson(launch), command });
  expect(await shownOf(run)).not.toContain(SECRET);
});

test("another trainer's config and error are shown without their secrets", async () => {
  const config = `{'actor_rollout_ref': {'actor': {'lr': 1}},\n 'reward': {'judge_token': '${SECRET}'},\n 'trainer': {'experiment_name': 'x'}}\n`;
  const crash = `Traceback (most recent call last):\nOSError: no answer from https://me:${SECRET}@judge\n`;
  const shown = await shownOf(put(join(scratch(), 'verl.log'), config + verlLines(1, 3) + crash));
  expect(shown).toMatch(/me:<hidden>@judge.*reward\.judge_token/);
  expect(shown).not.toContain(SECRET);
});

test('a setting that is refused is not printed with its secret', async () => {
  const config = put(join(scratch(), 'bad.rollscope.jsonc'), {
    ...TINY,
    seed: { api_key: SECRET },
  });
  const wrong = `custom_reward_function.reward_kwargs={"api_key":"${SECRET}"`;
  expect(await refusal(['train', config])).toContain(
    'seed must be a number, not {"api_key":"<hidden>"}',
  );
  expect(await refusal(['train', '--set', wrong])).not.toContain(SECRET);
});
