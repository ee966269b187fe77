// A config that starts a trainer of the user's own, in place of Rollscope's.
import * as z from 'zod';
import { runConfigSchema } from './schema';

const text = z.string().regex(/\S/, 'some text');

export const commandSchema = z.strictObject({
  name: runConfigSchema.shape.name,
  command: text.describe(
    "A shell command that trains and records, such as `python train.py`. The command gets the run's folder in $ROLLSCOPE_RUN, and a job name in $ROLLSCOPE_JOB.",
  ),
  stop_command: text
    .optional()
    .describe(
      'For a job that runs elsewhere: a shell command that ends the job, such as `scancel --name $ROLLSCOPE_JOB`.',
    ),
  cwd: text
    .optional()
    .describe('The folder that both commands run in. The default is the folder of this file.'),
});

export type CommandConfig = z.output<typeof commandSchema>;

export const namesCommand = (settings: object): boolean =>
  'command' in settings || 'stop_command' in settings;
