// The built command line, as a real process that looks as it does under desktop VS Code.

import { spawn } from 'node:child_process';
import { rmSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { AS_ELECTRON, CLI, temporaryFolder } from './files';

/** A folder that is removed when the test ends. */
export function scratch() {
  const folder = temporaryFolder();
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** `ended` gives the exit code and the output. The process does not outlive the test. `through` is a command to start it with. */
export function startCli(args, { through = [], ...options } = {}) {
  const [program, ...words] = [...through, process.execPath, ...AS_ELECTRON, CLI, ...args];
  const child = spawn(program, words, options);
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name]?.setEncoding('utf8').on('data', (text) => (output[name] += text));
  }
  const ended = new Promise((resolve) => child.on('close', (code) => resolve({ code, ...output })));
  return { child, ended };
}

export const cli = (args, options) => startCli(args, options).ended;

export async function cliJson(args, options) {
  const { code, stdout, stderr } = await cli([...args, '--json'], options);
  if (code !== 0) throw new Error(`rollscope ${args.join(' ')} ended with ${code}: ${stderr}`);
  return JSON.parse(stdout);
}

export const sets = (settings) =>
  Object.entries(settings).flatMap(([key, value]) => ['--set', `${key}=${value}`]);

/** A step of these takes a fraction of a second. */
export const SMALL = {
  train_batch_size: 4,
  gen_batch_size: 6,
  ppo_mini_batch_size: 2,
  val_max_samples: 4,
  backend: 'wasm',
};

export const trainArgs = (out, steps, settings = {}) => [
  ...['train', '--preset', 'dapo', '--out', out, '--steps', String(steps)],
  ...sets({ ...SMALL, ...settings }),
];

const SMALL_OFFLINE = { train_batch_size: 8, num_synthetic_samples: 30, backend: 'wasm' };
const SMALL_BY_PRESET = {
  sft: { ...SMALL_OFFLINE, val_max_samples: 4 },
  dpo: { ...SMALL_OFFLINE, val_max_samples: 4 },
  'reward-model': SMALL_OFFLINE,
};
const ONE_UPDATE = ['rloo', 'reinforce', 'a2c'];
const UNGROUPED = ['reinforce', 'reinforce++', 'a2c', 'ppo', 'rlhf'];

/** A few small steps of any preset. */
export function presetArgs(preset, out, steps, settings = {}) {
  const groups = UNGROUPED.includes(preset) ? 32 : 4;
  const online = {
    ...SMALL,
    train_batch_size: groups,
    ppo_mini_batch_size: ONE_UPDATE.includes(preset) ? groups : groups / 2,
  };
  return [
    'train',
    '--preset',
    preset,
    '--out',
    out,
    '--steps',
    String(steps),
    ...sets({ ...(SMALL_BY_PRESET[preset] ?? online), ...settings }),
  ];
}

/** Returns the run folder. */
export async function trained(preset, steps, settings) {
  const run = scratch();
  await cliJson(presetArgs(preset, run, steps, settings));
  return run;
}

/** The one message of a command that must refuse its input. */
export async function refusal(args, options) {
  const { code, stderr } = await cli(args, options);
  if (code !== 2) throw new Error(`rollscope ${args.join(' ')} ended with ${code}: ${stderr}`);
  return stderr.split('\n').find((line) => line.startsWith('rollscope: '));
}
