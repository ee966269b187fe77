// A worker thread of the trainer, so that the heart beats through a long step.

import { workerData } from 'node:worker_threads';
import { BEAT_INTERVAL_MS, writeHeartbeat } from './heartbeat';

const attempt = workerData as string;
let counter = 0;

setInterval(() => {
  try {
    writeHeartbeat(attempt, ++counter);
  } catch {
    // The trainer meets the same fault at its next write, and reports it.
  }
}, BEAT_INTERVAL_MS);
