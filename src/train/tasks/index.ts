import type { RunConfig } from '../../config/schema';
import { sums } from './sums';
import type { Task } from './task';

export const TASKS: Readonly<Record<RunConfig['data']['task'], Task>> = { sums };
