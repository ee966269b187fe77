#!/usr/bin/env node
import { join } from 'node:path';
import { installationAt } from '../platform/installation';
import { runCommandLine } from './program';

export { runCommandLine };

// The tests load this bundle, to run commands in their own process.
if (require.main === module) {
  // A reader such as `head` may leave early, and a terminal may be closed while training saves.
  // `write` reports the failures that matter.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  void runCommandLine(process.argv.slice(2), installationAt(join(__dirname, '..')));
}
