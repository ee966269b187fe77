// The extension's worker thread: all reading and analysis happens here, off the extension host.

import { parentPort } from 'node:worker_threads';
import type { Reply } from '../protocol';
import { describeError } from '../runs/io/errors';
import { RunService, type ServiceCall } from './service';

const service = new RunService();

async function answer(call: ServiceCall): Promise<Reply> {
  try {
    const result = await (call.kind === 'poll'
      ? service.poll(call.folders, call.paths)
      : service.query(call.path, call.method, call.params));
    return { type: 'result', id: call.id, result };
  } catch (error) {
    return { type: 'error', id: call.id, message: describeError(error) };
  }
}

parentPort?.on('message', (call: ServiceCall) => {
  void answer(call).then((reply) => parentPort?.postMessage(reply));
});
