// The part of the machine that one trainer may count on.
import { availableParallelism, totalmem } from 'node:os';

export interface MachineShare {
  readonly cores: number;
  readonly bytes: number;
  /** How many trainers share the machine, this one included. */
  readonly trainers: number;
}

export function machineShare(trainers = 1): MachineShare {
  return {
    cores: Math.max(Math.floor(availableParallelism() / trainers), 1),
    bytes: Math.min(totalmem(), process.constrainedMemory() || Infinity) / trainers,
    trainers,
  };
}
