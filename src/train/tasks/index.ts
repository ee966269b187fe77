import type { TaskName } from '../../config/schema';
import { count } from './count';
import { sort } from './sort';
import { sums } from './sums';
import type { Task } from './task';

export const TASKS: Readonly<Record<TaskName, Task>> = { sums, count, sort };
