// `npm run bench:recorder`, in the environment of the interop tests.
import { join } from 'node:path';
import { pythonWithTrainers } from '../../scripts/python-tools';
import { run, runScript } from '../../scripts/script';

runScript(() =>
  run(pythonWithTrainers(), [join(__dirname, 'recorder.py'), ...process.argv.slice(2)]),
);
