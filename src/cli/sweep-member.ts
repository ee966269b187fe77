// A sweep's trainers. Each is a `train` process that gets its orders over a channel, and stops when that closes.
import { once } from 'node:events';
import type { Resumption } from '../config/resuming';

/** Secrets are among the settings, which is why they come by no file and no argument. */
export interface SweepOrders extends Resumption {
  /** How many trainers run at a time. */
  readonly jobs: number;
}

export interface SweepMembership {
  readonly orders: SweepOrders;
  readonly sweepIsGone: () => boolean;
}

export async function joinSweep(): Promise<SweepMembership> {
  const [orders] = (await once(process, 'message')) as [SweepOrders];
  return { orders, sweepIsGone: () => !process.connected };
}
