// The command line, called in the test's own process. That saves starting Node, loading
// TensorFlow.js and warming up the engine, which take longer than most commands do.

import { createRequire } from 'node:module';
import { Socket } from 'node:net';
import { STOP_SIGNALS } from '../../src/cli/signals';
import { installationAt } from '../../src/platform/installation';
import { CLI, ELECTRON, ROOT } from './files';

/** Commands share the process's streams, folder and exit code, so they take turns. */
let queue = Promise.resolve();

/** Replaces one of the process's streams, until the result is called. That gives what was written. */
function capture(name) {
  const original = Object.getOwnPropertyDescriptor(process, name);
  let text = '';
  const stream = Object.assign(new Socket(), {
    write(chunk, done) {
      text += chunk;
      done?.();
      return true;
    },
  });
  Object.defineProperty(process, name, { value: stream, configurable: true });
  return () => {
    Object.defineProperty(process, name, original);
    return text;
  };
}

async function run(args, cwd) {
  const { runCommandLine } = createRequire(CLI)(CLI);
  const folderBefore = process.cwd();
  const listenersBefore = new Set(STOP_SIGNALS.flatMap((signal) => process.listeners(signal)));
  const variablesBefore = new Set(Object.keys(process.env));
  const node = process.execPath;
  process.chdir(cwd);
  // The processes that it starts are Electron's, as on the desktop.
  process.env.ROLLSCOPE_TEST_NODE = node;
  if (process.platform !== 'win32') process.execPath = ELECTRON;
  const releaseStdout = capture('stdout');
  const releaseStderr = capture('stderr');
  await runCommandLine(args, installationAt(ROOT));
  const outcome = { code: process.exitCode ?? 0, stdout: releaseStdout(), stderr: releaseStderr() };
  process.exitCode = undefined;
  process.execPath = node;
  process.chdir(folderBefore);
  for (const name of Object.keys(process.env))
    if (!variablesBefore.has(name)) delete process.env[name];
  for (const signal of STOP_SIGNALS)
    for (const listener of process.listeners(signal))
      if (!listenersBefore.has(listener)) process.off(signal, listener);
  return outcome;
}

/** Gives the exit code and the output, as a child process would. */
export function cliInProcess(args, cwd = ROOT) {
  const outcome = queue.then(() => run(args, cwd));
  queue = outcome.catch(() => undefined);
  return outcome;
}
