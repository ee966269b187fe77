// Configs that name a command. The commands here are Node scripts, which record as the Python package does.
import {
  cpSync,
  existsSync,
  readdirSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { summarise } from '../../src/analysis/overview';
import { ConfigDocument } from '../../src/config/document';
import { stopLaunch } from '../../src/launch/stop';
import { openRun } from '../../src/logs/open';
import { linuxProcess } from '../../src/platform/process-identity';
import { lastErrorIn } from '../../src/launch/output';
import { readLaunch } from '../../src/store/launch-record';
import { cli, cliJson, refusal, scratch, startCli } from '../support/cli';
import { put, readJson, ROOT, until } from '../support/files';

const node = (script) => `"${process.execPath}" ${script}`;

const RECORDS = `
  const { mkdirSync, writeFileSync } = require('node:fs');
  const attempt = process.env.ROLLSCOPE_RUN + '/attempts/1';
  mkdirSync(attempt, { recursive: true });
  writeFileSync(attempt + '/metrics.jsonl', '{"step": 3, "data": {"reward": 1}}\\n');
  const end = process.argv[2] && { status: process.argv[2] };
  writeFileSync(attempt + '/attempt.json', JSON.stringify({ first_step: 0, framework: 'trl', end }));
  writeFileSync('seen.json', JSON.stringify(process.env));
  console.log('trained');
`;

/** Its child is in a session of its own, as torchrun's workers are, and ignores what it is told to. */
const SPAWNS = `
  const ignored = process.argv.slice(2).map((name) => "process.on('" + name + "', () => {});").join('');
  const child = ignored + "require('node:fs').writeFileSync('child.json', String(process.pid)); setInterval(() => {}, 1000)";
  require('node:child_process').spawn(process.execPath, ['-e', child], { detached: true, stdio: 'ignore' });
`;

function project(config) {
  const folder = join(scratch(), 'my project 项目');
  put(join(folder, 'records.js'), RECORDS);
  put(join(folder, 'spawns.js'), SPAWNS);
  const file = put(join(folder, 'mine.rollscope.jsonc'), config);
  const run = join(folder, 'the run');
  return { folder, file, run, args: ['train', file, '--out', run] };
}

const statusOf = async (run) => summarise(await openRun(run));
const stop = (run, atOnce = false) =>
  stopLaunch(readLaunch(run), { run, pythonPackage: '' }, atOnce ? 'urgent' : 'patient');

function isAlive(pid) {
  try {
    return process.kill(pid, 0) && !linuxProcess(pid)?.zombie;
  } catch {
    return false;
  }
}

async function childIn(folder) {
  const pid = await until(() => readJson(join(folder, 'child.json')));
  onTestFinished(() => void (isAlive(pid) && process.kill(pid, 'SIGKILL')));
  return pid;
}

test("the command runs beside its config, with the run's folder, the package and the chosen Python", async () => {
  const { folder, run, args } = project({ command: node('records.js finished') });
  const python = join(folder, 'env', 'bin', 'python');
  const env = { ...process.env, ROLLSCOPE_PYTHON: python, PYTHONPATH: 'theirs' };
  expect(await cliJson(args, { env })).toEqual({ run, status: 'finished', steps: 3 });
  const seen = readJson(join(folder, 'seen.json'));
  expect(seen).toMatchObject({
    ROLLSCOPE_RUN: run,
    ROLLSCOPE_JOB: expect.stringMatching(/^the_run-[0-9a-f]{4}$/),
    PYTHONPATH: ['theirs', join(ROOT, 'python')].join(delimiter),
  });
  expect(seen.PATH.split(delimiter)[0]).toBe(dirname(python));
  expect(await statusOf(run)).toMatchObject({
    name: 'mine',
    trainerLabel: 'TRL',
    stoppable: false,
    resumable: false,
  });
  expect(await refusal(args)).toContain('already holds a run');
});

test.each([
  ['no-such-program', 'The command failed (exit code 127).'],
  [`${node('records.js finished')} && exit 3`, 'The command failed (exit code 3).'],
])('a command that fails, %s, fails its run', async (command, error) => {
  const { run, args } = project({ command });
  expect(await cli(args)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`rollscope: ${error}`),
  });
  expect(await statusOf(run)).toMatchObject({ status: 'failed', error });
});

test('a command that retries ends as its last try did, and the first names it', async () => {
  const second = 'ROLLSCOPE_RUN="$ROLLSCOPE_RUN+2"';
  const copyHeader = 'cp "$ROLLSCOPE_RUN/run.json" "$ROLLSCOPE_RUN+2"';
  const { run, args } = project({
    command: `${node('records.js failed')}; ${second} ${node('records.js finished')}; ${copyHeader}`,
  });
  expect(await cliJson(args)).toMatchObject({ run: `${run}+2`, status: 'finished' });
  expect(await statusOf(run)).toMatchObject({
    status: 'failed',
    notices: [expect.stringContaining('that run is the run+2')],
  });
});

test("the cause is the script's own error, and not its launcher's", () => {
  const output = [
    ' 10%|█\r[rank1]: Traceback (most recent call last):',
    '[rank1]: torch.OutOfMemoryError: CUDA out of memory.',
    'torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ',
    '====',
  ];
  expect(lastErrorIn(output.join('\n'))).toBe('torch.OutOfMemoryError: CUDA out of memory.');
});

describe('stopping', () => {
  test.each([
    ['Stop', ({ run }) => stop(run)],
    ['Ctrl+C', (_, child) => child.kill('SIGINT')],
  ])('%s ends the command and a child that has left its group', async (_, ask) => {
    const made = project({ command: node('spawns.js SIGINT') });
    const { child, ended } = startCli(made.args);
    const pid = await childIn(made.folder);
    expect(await statusOf(made.run)).toMatchObject({ status: 'running', stoppable: true });
    await ask(made, child);
    expect((await ended).code).toBe(0);
    expect(isAlive(pid)).toBe(false);
    expect(await statusOf(made.run)).toMatchObject({ status: 'stopped', findings: [] });
  });

  test('a second stop kills a child that ignores the first', async () => {
    const { folder, run, args } = project({ command: node('spawns.js SIGINT SIGTERM') });
    const { ended } = startCli(args);
    const pid = await childIn(folder);
    await stop(run);
    expect(await statusOf(run)).toMatchObject({ status: 'running', stopping: true });
    await stop(run, true);
    await ended;
    expect(isAlive(pid)).toBe(false);
  });

  async function going() {
    const made = project({ command: node('spawns.js') });
    const cache = scratch();
    const started = startCli(made.args, { env: { ...process.env, ROLLSCOPE_CACHE_DIR: cache } });
    const registered = () =>
      readdirSync(join(cache, 'going')).map((name) =>
        readFileSync(join(cache, 'going', name), 'utf8'),
      );
    return { ...made, ...started, registered, pid: await childIn(made.folder) };
  }

  test.each([
    ['renamed', (run) => renameSync(run, `${run} renamed`)],
    ['deleted', (run) => rmSync(run, { recursive: true })],
  ])('the command of a run that is %s goes on, and can be found and stopped', async (_, change) => {
    const { run, ended, registered, pid } = await going();
    change(run);
    const found = await until(() => registered()[0]);
    await until(async () => (await statusOf(found)).stoppable);
    expect([isAlive(pid), (await statusOf(found)).stopping]).toEqual([true, false]);
    await stop(found, true);
    await ended;
    expect([isAlive(pid), existsSync(run)]).toEqual([false, false]);
  });

  test('a command whose supervisor was killed reads as running, and can be stopped', async () => {
    const { run, child, pid } = await going();
    await until(() => readJson(join(run, 'launch', 'heartbeat.json')).command_pid);
    child.kill('SIGKILL');
    await until(() => !isAlive(child.pid));
    expect(await statusOf(run)).toMatchObject({ status: 'running', stoppable: true });
    await stop(run, true);
    expect([isAlive(pid), (await statusOf(run)).status]).toEqual([false, 'stopped']);
  });

  test('a copy of the run does not stop the original', async () => {
    const { run, ended, pid } = await going();
    cpSync(run, `${run} copy`, { recursive: true, filter: (path) => !path.endsWith('.tmp') });
    expect(await statusOf(`${run} copy`)).toMatchObject({
      status: 'unknown',
      stoppable: false,
      findings: [],
    });
    await expect(stop(`${run} copy`, true)).rejects.toThrow(`this is a copy of ${run}`);
    expect(isAlive(pid)).toBe(true);
    await stop(run, true);
    await ended;
  });
});

describe('a command that returns at once', () => {
  const submits = { command: 'echo $ROLLSCOPE_JOB > submitted', cwd: 'jobs' };
  async function submitted(stop_command) {
    const made = project({ ...submits, stop_command });
    mkdirSync(join(made.folder, 'jobs'));
    expect(await cliJson(made.args)).toMatchObject({ status: 'queued' });
    return made;
  }

  test('is queued until its job records, from another machine', async () => {
    const { run: folder } = await submitted(undefined);
    const run = await openRun(folder);
    expect(summarise(run)).toMatchObject({
      stoppable: true,
      findings: [],
      notices: [expect.stringContaining('fills once')],
    });
    put(join(folder, 'attempts/1/heartbeat.json'), { host: 'another-node', pid: 1, counter: 0 });
    put(join(folder, 'attempts/1/attempt.json'), { first_step: 0, framework: 'verl' });
    await run.refresh();
    expect(run.info).toMatchObject({ status: 'running', recordedAs: 'verl', notices: [] });
  });

  test("is stopped by the config's stop command, which gets the same job's name", async () => {
    const { folder, run } = await submitted('echo $ROLLSCOPE_JOB > cancelled');
    await stop(run);
    const [started, cancelled] = ['submitted', 'cancelled'].map((name) =>
      readFileSync(join(folder, 'jobs', name), 'utf8'),
    );
    expect([cancelled, started]).toEqual([started, expect.stringMatching(/^the_run-/)]);
    expect(await statusOf(run)).toMatchObject({ status: 'stopped', stoppable: false });
  });

  test('stays as it was if the stop command fails', async () => {
    const { run } = await submitted('echo no such job >&2; exit 1');
    await expect(stop(run)).rejects.toThrow('may still be going: no such job');
    expect(await statusOf(run)).toMatchObject({ status: 'queued' });
  });
});

describe('a wrong config', () => {
  test.each([
    [{ command: 'x', preset: 'dapo' }, '"preset" has no effect here'],
    [{ command: 'x', sweep: {} }, '"sweep" has no effect here'],
    [{ command: ['python', 'x'] }, 'command must be text'],
    [{ command: ' ' }, 'command must be some text'],
    [{ stop_command: 'x' }, 'stop_command needs a command'],
    [{ comand: 'x' }, 'Did you mean "command"?'],
  ])('%j is explained on its line', (config, message) => {
    const [problem] = new ConfigDocument(JSON.stringify(config)).check().problems;
    expect(problem.message).toContain(message);
    expect(problem.offset).toBeGreaterThan(0);
  });

  test('starts nothing', async () => {
    const { file, run, args } = project({ command: 'x', cwd: 'nowhere' });
    expect(await refusal(args)).toMatch(/mine\.rollscope\.jsonc: cwd names .*nowhere/);
    expect(await refusal([...args, '--steps', '3'])).toContain(
      "--steps is for Rollscope's own trainer",
    );
    expect(await refusal(['sweep', file, '--out', run])).toContain('in no sweep');
    expect(existsSync(run)).toBe(false);
  });
});
