// The extension's worker thread: all reading and analysis happens here, off the extension host.

import { parentPort } from 'node:worker_threads';
import { describeError } from '../platform/errors';
import type { Reply } from '../protocol';
import { collectIfGrown } from './garbage';
import { RunService, type ServiceCall } from './service';

const PULSE_MS = 5000;
const GARBAGE_MS = 200;
const service = new RunService();

async function answer({ id, method, args }: ServiceCall): Promise<Reply> {
  // A long read is no fault, so long as the thread can still say that it is there.
  const pulse = setInterval(() => parentPort?.postMessage(null), PULSE_MS);
  const tidy = setInterval(() => void collectIfGrown(), GARBAGE_MS);
  try {
    const result = await (service[method] as (...args: unknown[]) => Promise<unknown>)(...args);
    return { type: 'result', id, result };
  } catch (error) {
    return { type: 'error', id, message: describeError(error) };
  } finally {
    clearInterval(pulse);
    clearInterval(tidy);
  }
}

parentPort?.on('message', (call: ServiceCall) => {
  void answer(call).then((reply) => parentPort?.postMessage(reply));
});
